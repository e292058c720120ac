#pragma once

#include "system/binary/elf.hpp"

namespace matrix {

/// What one binary takes, or wants, from torch.
struct TorchUse {
  std::size_t binary = 0;  ///< Its place in the Linkage.
  Imprints imprints;
  std::vector<ImportKeys> imports;
  std::set<std::string> types;  ///< The scopes of those symbols, such as "c10::IValue".
  bool handles_tensors = false;
  bool adds_kernels = false;

  void add(const Import& import);
};

/// Whether the name of a symbol shows that only torch can define it.
bool is_torch_symbol(std::string_view symbol);
/// Whether a binary links one of torch's libraries, or imports one of its symbols.
bool uses_torch(const SharedObject& binary);

/// Whether a binary that imports this symbol adds operators or classes to torch when it is loaded.
bool is_registration(std::string_view symbol);

}  // namespace matrix
