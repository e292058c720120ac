#pragma once

#include "system/binary/elf.hpp"

namespace matrix {

/// What one binary imports from torch, whether or not the torch at hand defines it.
struct TorchUse {
  std::size_t binary = 0;           ///< The binary's index in `Linkage::binaries`.
  BuildFingerprint fingerprint;     ///< What torch's headers left in the binary.
  std::vector<ImportKeys> imports;  ///< The symbols that the binary imports from torch.
  std::set<std::string> types;      ///< The scopes of those symbols, such as "c10::IValue".
  bool handles_tensors = false;     ///< Some imported symbol mentions a tensor type.
  bool adds_kernels = false;        ///< The binary registers kernels with torch's dispatcher.

  /// Records one imported symbol, and updates the fields that follow from its name.
  void add(const Import& import);
};

/// Whether the name of a symbol shows that only torch can define it.
bool is_torch_symbol(std::string_view symbol);
/// Whether a binary links one of torch's libraries, or imports one of its symbols.
bool uses_torch(const SharedObject& binary);

/// Whether a binary that imports this symbol adds operators or classes to torch when it is loaded.
bool is_registration(std::string_view symbol);

}  // namespace matrix
