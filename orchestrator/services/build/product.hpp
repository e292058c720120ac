#pragma once

#include "services/install/artifact.hpp"

namespace matrix {

/// The one wheel that a build left in `out`; empty if it left plain files.
fs::path wheel_in(const fs::path& out);

/// Where a CMake project installs no library, takes those of its build folder.
void adopt_libraries(const fs::path& work, const fs::path& out);

/// Whether `out` holds one wheel or some plain files, with all that the build promises. If not, `evidence`
/// says what is wrong, and names the `maker`: "the build", "the repair". A wheel's members are unpacked into
/// `scratch`.
bool check_product(const Build& build, const fs::path& out, const std::string& maker, const fs::path& scratch,
                   BuildEvidence& evidence);

/// Moves what is in `out` to a folder of the cache, with its hash, and reads it back from there.
void keep_product(const fs::path& out, const fs::path& folder, const BuildEvidence& evidence);
Artifact read_product(const Entry& entry, const std::string& package);

}  // namespace matrix
