#include "abi/torch_use.hpp"

#include <algorithm>

#include "abi/library_names.hpp"
#include "abi/shims.hpp"
#include "abi/symbol_names.hpp"
#include "mangling/msvc_name.hpp"
#include "mangling/symbol.hpp"

namespace matrix {

void TorchUse::add(const Import& import) {
  imports.push_back({import.plain_key, import.versioned_key});
  const std::string& name = import.name;
  for (const std::string_view mark : {"2at6Tensor", "NS_6Tensor", "10TensorBase", "10TensorImpl",
                                      "TensorType", "Tensor@", "TensorBase@", "TensorImpl@"})
    handles_tensors = handles_tensors || contains(name, mark);
  for (const std::string_view mark :
       {"error_unsupported_typemeta", "maybe_wrap_dim", "data_ptr", "throw_storage_access_error"})
    imports_accessors = imports_accessors || contains(name, mark);
  adds_kernels =
      adds_kernels || starts_with_any(name, {"_ZNR5torch7Library5_impl", "?_impl@Library@torch@@"});
  const Strings words = identifiers_of(name);
  // torch has a class for each operator, with nothing in it.
  if (words.size() < 2 || (words[0] == "at" && words[1] == "_ops")) return;
  std::string type = words[0];
  for (std::size_t place = 1; place < words.size(); ++place) types.insert(type += "::" + words[place]);
}

bool is_torch_symbol(std::string_view symbol) {
  // torch's own Python bindings begin with THP and the name of a class, and some of them are C++ functions.
  const auto is_binding = [&] { return matches("THP[A-Z][a-z]*", demangle(std::string(symbol))); };
  return in_torch_namespace(symbol) || symbol.starts_with("_ZN4c10d") || is_shim(symbol) ||
         (contains(symbol, "THP") && is_binding()) ||
         (contains(symbol, "type_caster") && is_torch_caster(symbol));
}

bool uses_torch(const SharedObject& binary) {
  return std::ranges::any_of(binary.needed, is_torch_library) ||
         std::ranges::any_of(binary.imports, is_torch_symbol, &Import::name);
}

bool is_registration(std::string_view symbol) {
  if (is_msvc_name(symbol)) {
    return starts_with_any(demangle(std::string(symbol)),
                           {"torch::Library::Library(", "c10::RegisterOperators::",
                            "torch::detail::class_base::", "torch::jit::registerOperator("});
  }
  return starts_with_any(symbol,
                         {"_ZN5torch7LibraryC", "aoti_torch_library_init", "_ZN3c1017RegisterOperators",
                          "_ZN5torch6detail10class_base", "_ZN5torch3jit16registerOperator"});
}

}  // namespace matrix
