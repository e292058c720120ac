#pragma once

// Functions that describe packages on this machine by reading their files, without running any code.

#include "abi/package_facts.hpp"

namespace matrix {

/// Describes the extension at `path`: a shared library, or a folder of them. Throws BadInput if there is
/// none.
PackageFacts scan_extension(const fs::path& path);
/// Describes a torch without importing it. `path` is its folder, one of its libraries, or an environment.
/// Throws BadInput if there is no torch.
PackageSet scan_torch(const fs::path& path);

/// Parses the shared library at `path`. Throws BadBinary, whose message calls the file `name`.
Library read_library(const fs::path& path, const std::string& name);

/// The string literal that Python source assigns to `name` at its top level; empty if there is none.
std::string python_constant(std::string_view source, const std::string& name);
/// The paths of all shared libraries under a folder, sorted. Folders that cannot be read are passed over.
Strings shared_libraries_in(const fs::path& folder);

/// Whether a Python source names RTLD_LAZY outside a comment.
bool names_lazy_binding(std::string_view source);
/// Whether this Python file, or any under this folder, names RTLD_LAZY.
bool has_lazy_binding(const fs::path& root);

}  // namespace matrix
