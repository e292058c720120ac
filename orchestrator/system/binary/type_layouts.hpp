#pragma once

#include "system/files/files.hpp"

namespace matrix {

/// One number that a compiler puts into code which uses a type.
struct LayoutFact {
  std::string type;  ///< "c10::TensorImpl"
  std::string kind;  ///< "size", "offset" in bytes, "bit", "slot" of the virtual table, or an enum's "value".
  std::string member;  ///< The name of the member or the enumerator; empty for the size.
  std::int64_t value = 0;
};

/// Reads the layouts of the classes and enums in these namespaces from a library's DWARF. Templates and empty
/// classes are left out. Throws BadBinary if the file has no DWARF.
std::vector<LayoutFact> read_type_layouts(const fs::path& library, const Strings& namespaces);

}  // namespace matrix
