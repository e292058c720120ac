#include "system/binary/type_layouts.hpp"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <fmt/format.h>

#include <optional>

#include "system/binary/archive.hpp"

namespace matrix {
namespace {

using Facts = std::vector<LayoutFact>;

std::optional<std::int64_t> number(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word value = 0;
  if (dwarf_attr(&entry, name, &attribute) == nullptr) return std::nullopt;
  if (dwarf_formudata(&attribute, &value) == 0) return static_cast<std::int64_t>(value);
  // A slot is an expression that pushes a constant.
  Dwarf_Op* steps = nullptr;
  std::size_t count = 0;
  if (dwarf_getlocation(&attribute, &steps, &count) != 0 || count != 1) return std::nullopt;
  return static_cast<std::int64_t>(steps->number);
}

void each_named_child(Dwarf_Die& parent, const std::function<void(Dwarf_Die&, const std::string&)>& visit) {
  Dwarf_Die child;
  for (int end = dwarf_child(&parent, &child); end == 0; end = dwarf_siblingof(&child, &child)) {
    const char* name = dwarf_diename(&child);
    if (name != nullptr && !contains(name, "<")) visit(child, name);
  }
}

void read_scope(Dwarf_Die& scope, const std::string& path, Facts& facts) {
  each_named_child(scope, [&](Dwarf_Die& entry, const std::string& name) {
    const auto take = [&](const char* kind, unsigned attribute) {
      if (const auto value = number(entry, attribute)) facts.push_back({path, kind, name, *value});
    };
    const std::string inner = fmt::format("{}::{}", path, name);
    switch (dwarf_tag(&entry)) {
      case DW_TAG_class_type:
      case DW_TAG_structure_type:
      case DW_TAG_union_type:
        if (const std::int64_t size = number(entry, DW_AT_byte_size).value_or(0); size > 1)
          facts.push_back({inner, "size", "", size});
        [[fallthrough]];
      case DW_TAG_enumeration_type:
      case DW_TAG_namespace:
        return read_scope(entry, inner, facts);
      case DW_TAG_member:
        take("offset", DW_AT_data_member_location);
        return take("bit", DW_AT_data_bit_offset);
      case DW_TAG_subprogram:
        return take("slot", DW_AT_vtable_elem_location);
      case DW_TAG_enumerator:
        return take("value", DW_AT_const_value);
      default:
        return;
    }
  });
}

}  // namespace

std::vector<LayoutFact> read_type_layouts(const fs::path& library, const Strings& namespaces) {
  const Descriptor file(library, O_RDONLY);
  const std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf(dwarf_begin(file.get(), DWARF_C_READ), dwarf_end);
  if (!dwarf)
    throw BadBinary(fmt::format("{} has no debug information: {}", library.string(), dwarf_errmsg(-1)));
  Facts facts;
  Dwarf_Die top;
  for (Dwarf_CU* unit = nullptr;
       dwarf_get_units(dwarf.get(), unit, &unit, nullptr, nullptr, &top, nullptr) == 0;) {
    each_named_child(top, [&](Dwarf_Die& entry, const std::string& name) {
      if (dwarf_tag(&entry) == DW_TAG_namespace && contains(namespaces, name)) read_scope(entry, name, facts);
    });
  }
  return facts;
}

}  // namespace matrix
