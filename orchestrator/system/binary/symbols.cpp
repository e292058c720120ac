#include "system/binary/symbols.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "system/binary/archive.hpp"

namespace matrix {
namespace {

constexpr std::size_t names_in_block = 16;

template <class Number>
Number number_at(std::string_view bytes, std::size_t index) {
  Number value = 0;
  std::memcpy(&value, bytes.data() + index * sizeof value, sizeof value);
  return value;
}

template <class Number>
std::string_view bytes_of(const std::vector<Number>& numbers) {
  return {reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(Number)};
}

[[noreturn]] void damaged() { throw BadBinary("a record of symbols is damaged"); }

std::vector<std::uint64_t> hash_table(std::vector<std::uint64_t> keys) {
  std::ranges::sort(keys);
  keys.erase(std::ranges::unique(keys).begin(), keys.end());
  std::vector<std::uint64_t> table(std::bit_ceil(keys.size() * 3 / 2 + 1));
  for (const std::uint64_t key : keys) {
    std::size_t slot = key;
    while (table[slot & (table.size() - 1)] != 0) ++slot;
    table[slot & (table.size() - 1)] = key;
  }
  return table;
}

}  // namespace

std::uint64_t symbol_key(std::string_view text) {
  std::uint64_t key = text.size();
  for (; !text.empty(); text.remove_prefix(std::min(text.size(), sizeof key))) {
    std::uint64_t word = 0;
    std::memcpy(&word, text.data(), std::min(text.size(), sizeof word));
    // The finalizer of SplitMix64, in which each bit of the input reaches each bit of the output.
    key += word + 0x9e3779b97f4a7c15;
    key = (key ^ (key >> 30U)) * 0xbf58476d1ce4e5b9;
    key = (key ^ (key >> 27U)) * 0x94d049bb133111eb;
    key ^= key >> 31U;
  }
  return std::max<std::uint64_t>(key, 1);
}

SymbolSet::SymbolSet(std::vector<std::string_view> names, std::vector<std::uint64_t> keys) {
  std::ranges::sort(names);
  Packer coded;
  std::vector<std::uint32_t> blocks;
  for (std::size_t i = 0; i < names.size(); ++i) {
    keys.push_back(symbol_key(names[i]));
    std::size_t shared = 0;
    if (i % names_in_block == 0) {
      blocks.push_back(static_cast<std::uint32_t>(coded.bytes.size()));
    } else {
      shared = static_cast<std::size_t>(std::ranges::mismatch(names[i], names[i - 1]).in1 - names[i].begin());
    }
    coded.number(shared);
    coded.text(names[i].substr(shared));
  }
  const std::vector<std::uint64_t> table = hash_table(std::move(keys));
  const auto packed = std::make_shared<Packer>();
  packed->bytes.reserve(bytes_of(table).size() + bytes_of(blocks).size() + coded.bytes.size() + 32);
  packed->text(bytes_of(table));
  packed->text(bytes_of(blocks));
  packed->text(coded.bytes);
  *this = SymbolSet(packed->bytes, packed);
}

SymbolSet::SymbolSet(std::string_view bytes, std::shared_ptr<const void> owner)
    : owner_(std::move(owner)), bytes_(bytes) {
  if (bytes.empty()) return;
  Unpacker parts{bytes};
  table_ = parts.text();
  blocks_ = parts.text();
  names_ = parts.text();
  if (!std::has_single_bit(table_.size() / sizeof(std::uint64_t))) damaged();
}

bool SymbolSet::has(std::uint64_t key) const {
  const std::size_t size = table_.size() / sizeof key;
  for (std::size_t step = 0; step < size; ++step) {
    const auto found = number_at<std::uint64_t>(table_, (key + step) & (size - 1));
    if (found == key) return true;
    if (found == 0) break;
  }
  return false;
}

void SymbolSet::scan(std::string_view prefix, const std::function<bool(const std::string&)>& visit) const {
  const auto block = [&](std::size_t index) {
    return Unpacker{
        names_.substr(std::min<std::size_t>(number_at<std::uint32_t>(blocks_, index), names_.size()))};
  };
  std::size_t low = 0;
  std::size_t high = blocks_.size() / sizeof(std::uint32_t);
  if (high == 0) return;
  while (high - low > 1) {
    const std::size_t middle = (low + high) / 2;
    Unpacker first = block(middle);
    first.number();
    (first.text() < prefix ? low : high) = middle;
  }
  std::string name;
  for (Unpacker entries = block(low); !entries.rest.empty();) {
    const std::uint64_t shared = entries.number();
    if (shared > name.size()) damaged();
    name.resize(shared);
    name += entries.text();
    if (name.starts_with(prefix) ? !visit(name) : name > prefix) return;
  }
}

void Packer::number(std::uint64_t value) {
  for (; value >= 0x80; value >>= 7U) bytes += static_cast<char>(value | 0x80U);
  bytes += static_cast<char>(value);
}

void Packer::text(std::string_view value) {
  number(value.size());
  bytes += value;
}

std::uint64_t Unpacker::number() {
  std::uint64_t value = 0;
  for (unsigned shift = 0; shift < 64 && !rest.empty(); shift += 7) {
    const auto byte = static_cast<unsigned char>(rest.front());
    rest.remove_prefix(1);
    value |= static_cast<std::uint64_t>(byte & 0x7fU) << shift;
    if (byte < 0x80) return value;
  }
  damaged();
}

std::string_view Unpacker::text() {
  const std::uint64_t size = number();
  if (size > rest.size()) damaged();
  const std::string_view value = rest.substr(0, size);
  rest.remove_prefix(size);
  return value;
}

}  // namespace matrix
