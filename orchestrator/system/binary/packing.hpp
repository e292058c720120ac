#pragma once

#include <cstdint>

#include "text/text.hpp"

namespace matrix {

/// Appends numbers and texts to a string, for `Unpacker` to read back in the same order.
struct Packer {
  std::string bytes;
  void number(std::uint64_t value);
  void text(std::string_view value);
  void list(const Strings& values);
};

/// Reads back the values that a Packer wrote. Each function throws BadBinary if the bytes run out.
struct Unpacker {
  std::string_view rest;  ///< The bytes that have not been read yet.
  std::uint64_t number();
  std::string_view text();
  Strings list();
  /// Reads a number, and throws BadBinary unless the number is below `limit`.
  std::size_t index(std::size_t limit);
};

/// Throws a BadBinary that says that a stored record is damaged.
[[noreturn]] void damaged_record();

}  // namespace matrix
