#pragma once

#include "system/files/files.hpp"

namespace matrix {

/// One number that a compiler puts into code which uses a type.
struct LayoutFact {
  std::string type;  ///< "c10::TensorImpl"
  std::string kind;  ///< "size", "offset" in bytes, "bit", "slot" of the virtual table, or an enum's "value".
  std::string member;  ///< Empty for the size.
  std::int64_t value = 0;
};

/// The classes and enums of these namespaces, as a library's DWARF describes them, less templates and empty
/// classes. Throws BadBinary for a file without DWARF.
std::vector<LayoutFact> read_type_layouts(const fs::path& library, const Strings& namespaces);

}  // namespace matrix
