#include "system/binary/packing.hpp"

#include "system/binary/archive.hpp"

namespace matrix {

void damaged_record() { throw BadBinary("a record of symbols is damaged"); }

void Packer::number(std::uint64_t value) {
  for (; value >= 0x80; value >>= 7U) bytes += static_cast<char>(value | 0x80U);
  bytes += static_cast<char>(value);
}

void Packer::text(std::string_view value) {
  number(value.size());
  bytes += value;
}

void Packer::list(const Strings& values) {
  number(values.size());
  for (const std::string& value : values) text(value);
}

std::uint64_t Unpacker::number() {
  std::uint64_t value = 0;
  for (unsigned shift = 0; shift < 64 && !rest.empty(); shift += 7) {
    const auto byte = static_cast<unsigned char>(rest.front());
    rest.remove_prefix(1);
    value |= static_cast<std::uint64_t>(byte & 0x7fU) << shift;
    if (byte < 0x80) return value;
  }
  damaged_record();
}

std::string_view Unpacker::text() {
  const std::uint64_t size = number();
  if (size > rest.size()) damaged_record();
  const std::string_view value = rest.substr(0, size);
  rest.remove_prefix(size);
  return value;
}

Strings Unpacker::list() {
  Strings values;
  for (std::uint64_t left = number(); left > 0; --left) values.emplace_back(text());
  return values;
}

std::size_t Unpacker::index(std::size_t limit) {
  const std::uint64_t value = number();
  if (value >= limit) damaged_record();
  return value;
}

}  // namespace matrix
