#pragma once

// Functions that check what a build left in its output folder, and store it in the cache.

#include "services/install/artifact.hpp"

namespace matrix {

/// The wheel that a build left in `out`; an empty path if the build left no wheel.
fs::path wheel_in(const fs::path& out);

/// Copies the shared libraries of CMake's build tree `work` to `out`, if the project installed none there.
void copy_uninstalled_libraries(const fs::path& work, const fs::path& out);

/// Whether `out` holds one wheel or some plain files, with all the files and GPU code that the recipe
/// promises. If not, `evidence` gets a message that starts with `maker`: "the build" or "the repair". A
/// wheel's members are unpacked into `scratch`.
bool check_product(const Build& build, const fs::path& out, const std::string& maker, const fs::path& scratch,
                   BuildEvidence& evidence);

/// Moves the contents of `out` to the cache's `folder`, and stores their hash and `evidence` there.
void keep_product(const fs::path& out, const fs::path& folder, const BuildEvidence& evidence);
/// Reads back the build of `package` that `keep_product` stored in a cache entry.
Artifact read_product(const Entry& entry, const std::string& package);

}  // namespace matrix
