#pragma once

#include "system/binary/elf.hpp"

namespace matrix {

/// What one binary imports from torch, whether or not the torch at hand defines it.
struct TorchUse {
  std::size_t binary = 0;  ///< The binary's index in `Linkage::binaries`.
  /// The texts that torch's headers compiled into the binary, such as the file and line of an assert. They
  /// tell which release of torch the binary was built with.
  BuildFingerprint fingerprint;
  /// The symbols that the binary imports from torch, as the hashes under which the torch database finds them.
  std::vector<ImportKeys> imports;
  std::set<std::string> types;   ///< The scopes of those symbols, such as "c10::IValue".
  bool handles_tensors = false;  ///< Some imported symbol mentions a tensor type.
  /// The binary imports a function that torch's inline code calls when it reads a tensor's type, shape or
  /// data.
  bool imports_accessors = false;
  bool adds_kernels = false;  ///< The binary registers kernels with torch's dispatcher.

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
