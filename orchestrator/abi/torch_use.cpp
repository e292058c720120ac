#include "abi/torch_use.hpp"

#include "text/symbol.hpp"

namespace matrix {

void TorchUse::add(const Import& import) {
  imports.push_back({import.plain_key, import.versioned_key});
  const std::string& name = import.name;
  for (const std::string_view mark : {"2at6Tensor", "10TensorBase", "10TensorImpl", "TensorType"})
    handles_tensors = handles_tensors || contains(name, mark);
  adds_kernels = adds_kernels || name.starts_with("_ZNR5torch7Library5_impl");
  // torch has a class for each operator, with nothing in it.
  if (name.starts_with("_ZN2at4_ops")) return;
  std::string type;
  std::size_t known = 0;
  for (const std::string_view scope : place_of(name).scopes) {
    type +=
        (known == 0 ? "" : "::") + std::string(scope.substr(scope.find_first_not_of("0123456789", known)));
    if (known != 0) types.insert(type);
    known = scope.size();
  }
}

bool is_registration(std::string_view symbol) {
  return starts_with_any(symbol,
                         {"_ZN5torch7LibraryC", "aoti_torch_library_init", "_ZN3c1017RegisterOperators",
                          "_ZN5torch6detail10class_base", "_ZN5torch3jit16registerOperator"});
}

}  // namespace matrix
