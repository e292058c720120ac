#pragma once

#include <set>

#include "text/text.hpp"

namespace matrix {

/// What torch's headers leave in a binary that was compiled with them, apart from its symbols. These traces
/// tell which torch the binary was built for, and what the binary registers.
struct BuildFingerprint {
  /// The places of the assertions in the headers' inline code, such as "c10/core/TensorImpl.h:1421". Lines
  /// move from one release to the next, and these strings survive stripping.
  std::set<std::string> landmarks;
  /// The names of the dispatch keys that the binary registers kernels for. Empty if the binary is stripped.
  std::set<std::string> key_names;
  /// The numbers of those dispatch keys. They are found only in x86-64 code.
  std::set<unsigned> key_numbers;
  /// The operator namespaces that the binary claims with TORCH_LIBRARY. Empty if the binary is stripped.
  std::set<std::string> namespaces;
  /// The offsets at which the code reads single flags of some object. torch's inline accessors test a
  /// tensor's flags before they read its shape or its device. Only offsets at which those flags can lie are
  /// kept.
  std::set<unsigned> flag_offsets;

  /// Adds the `landmarks` in a section of read-only data.
  void read_constants(std::string_view section);
  /// Adds the `key_names` and `namespaces` in the string table of the full symbol table.
  void read_symbol_names(std::string_view section);
  /// Adds the `key_numbers` in a section of x86-64 code.
  void read_x86_code(std::string_view section);
  /// Adds the `flag_offsets` in a section of x86-64 code.
  void read_x86_flags(std::string_view section);
  /// Adds the `flag_offsets` in a section of aarch64 code.
  void read_arm_flags(std::string_view section);
};

/// The key under which pybind11 keeps its types, read from a library's constants; empty if there is no key.
std::string pybind11_key_in(std::string_view constants);

/// The landmarks that one of torch's headers can leave in a binary, given the header's path and text.
Strings landmarks_of(std::string_view path, std::string_view source);

}  // namespace matrix
