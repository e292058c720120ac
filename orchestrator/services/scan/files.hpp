#pragma once

// What packages' files on this machine say of them, read without running any.

#include "abi/package_facts.hpp"

namespace matrix {

/// A library, or a folder of them. Throws BadInput where the path holds no such thing.
PackageFacts scan_extension(const fs::path& path);
/// A torch that has not been imported: its folder, one of its libraries, or an environment. Throws likewise.
PackageSet scan_torch(const fs::path& path);

/// Reads a library, which goes by `name`. Throws BadBinary.
Library read_library(const fs::path& path, const std::string& name);

/// The string that Python source assigns to `name` at its top level; empty for anything else.
std::string python_constant(std::string_view source, const std::string& name);
/// The paths of all shared libraries under a folder, sorted. Folders that cannot be read are passed over.
Strings shared_libraries_in(const fs::path& folder);

}  // namespace matrix
