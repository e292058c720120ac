#pragma once

#include <cstdint>
#include <string_view>

namespace matrix {

/// The little-endian number at offset `at`. Bytes past the end count as zeros.
template <class Number>
Number number_at(std::string_view bytes, std::uint64_t at) {
  std::uint64_t value = 0;
  for (std::size_t i = 0; i < sizeof(Number) && at < bytes.size() && i < bytes.size() - at; ++i)
    value |= std::uint64_t{static_cast<unsigned char>(bytes[at + i])} << (8 * i);
  return static_cast<Number>(value);
}

}  // namespace matrix
