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

/// Throws BadBinary where the bytes run out.
struct Unpacker {
  std::string_view rest;
  std::uint64_t number();
  std::string_view text();
  Strings list();
  /// A number that must be below `limit`.
  std::size_t index(std::size_t limit);
};

/// Throws the BadBinary of bytes that no Packer has written.
[[noreturn]] void damaged_record();

}  // namespace matrix
