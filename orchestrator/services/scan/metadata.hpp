#pragma once

// What a package's files say of it, read without running any of them.

#include "system/files/files.hpp"

namespace matrix {

struct Metadata {
  std::string name;
  std::string version;
  Strings requirements;  ///< Without those of its extras.
};
/// From the text of METADATA or PKG-INFO.
Metadata parse_metadata(std::string_view text);
/// The specifier that the requirements put on torch, such as "==1.12.0"; empty for none.
std::string declared_torch(const Strings& requirements);

/// The string that Python source assigns to `name` at its top level; empty for anything else.
std::string python_constant(std::string_view source, const std::string& name);

/// Whether a file is named as a shared library is.
bool is_library_name(const std::string& path);
/// The paths of all such files under a folder, sorted. Folders that cannot be read are passed over.
Strings shared_libraries_in(const fs::path& folder);

}  // namespace matrix
