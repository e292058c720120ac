#include "system/binary/symbols.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

namespace matrix {
namespace {

constexpr std::size_t names_in_block = 16;

template <class Number>
Number element_at(std::string_view bytes, std::size_t index) {
  Number value = 0;
  std::memcpy(&value, bytes.data() + index * sizeof value, sizeof value);
  return value;
}

template <class Number>
std::string_view bytes_of(const std::vector<Number>& numbers) {
  return {reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(Number)};
}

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
    // A copy of a constant size is one instruction, and all but the last are.
    if (text.size() >= sizeof word) {
      std::memcpy(&word, text.data(), sizeof word);
    } else {
      std::memcpy(&word, text.data(), text.size());
    }
    // The finalizer of SplitMix64, in which each bit of the input reaches each bit of the output.
    key += word + 0x9e3779b97f4a7c15;
    key = (key ^ (key >> 30U)) * 0xbf58476d1ce4e5b9;
    key = (key ^ (key >> 27U)) * 0x94d049bb133111eb;
    key ^= key >> 31U;
  }
  return std::max<std::uint64_t>(key, 1);
}

void NameList::pack(const std::vector<std::string_view>& sorted, Packer& packer) {
  Packer coded;
  std::vector<std::uint32_t> blocks;
  for (std::size_t i = 0; i < sorted.size(); ++i) {
    std::size_t shared = 0;
    if (i % names_in_block == 0) {
      blocks.push_back(static_cast<std::uint32_t>(coded.bytes.size()));
    } else {
      shared =
          static_cast<std::size_t>(std::ranges::mismatch(sorted[i], sorted[i - 1]).in1 - sorted[i].begin());
    }
    coded.number(shared);
    coded.text(sorted[i].substr(shared));
  }
  packer.bytes.reserve(packer.bytes.size() + bytes_of(blocks).size() + coded.bytes.size() + 32);
  packer.text(bytes_of(blocks));
  packer.text(coded.bytes);
}

void NameList::scan(std::string_view prefix,
                    const std::function<bool(const std::string&, std::size_t)>& visit) const {
  const auto block = [&](std::size_t index) {
    return Unpacker{
        names_.substr(std::min<std::size_t>(element_at<std::uint32_t>(blocks_, index), names_.size()))};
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
  std::size_t place = low * names_in_block;
  for (Unpacker entries = block(low); !entries.rest.empty(); ++place) {
    name.resize(entries.index(place % names_in_block == 0 ? 1 : name.size() + 1));
    name += entries.text();
    if (name.starts_with(prefix) ? !visit(name, place) : name > prefix) return;
  }
}

SymbolSet::SymbolSet(std::vector<std::string_view> names, std::vector<std::uint64_t> keys) {
  std::ranges::sort(names);
  for (const std::string_view name : names) keys.push_back(symbol_key(name));
  const auto packed = std::make_shared<Packer>();
  packed->text(bytes_of(hash_table(std::move(keys))));
  NameList::pack(names, *packed);
  *this = SymbolSet(packed->bytes, packed);
}

SymbolSet::SymbolSet(std::string_view bytes, std::shared_ptr<const void> owner)
    : owner_(std::move(owner)), bytes_(bytes) {
  if (bytes.empty()) return;
  Unpacker parts{bytes};
  table_ = parts.text();
  names_ = NameList(parts);
  if (!std::has_single_bit(table_.size() / sizeof(std::uint64_t))) damaged_record();
}

bool SymbolSet::has(std::uint64_t key) const {
  if (source_) return source_->has(key);
  const std::size_t size = table_.size() / sizeof key;
  for (std::size_t step = 0; step < size; ++step) {
    const auto found = element_at<std::uint64_t>(table_, (key + step) & (size - 1));
    if (found == key) return true;
    if (found == 0) break;
  }
  return false;
}

void SymbolSet::scan(std::string_view prefix, const Visitor& visit) const {
  if (source_) return source_->scan(prefix, visit);
  names_.scan(prefix, [&](const std::string& name, std::size_t /*place*/) { return visit(name); });
}

Strings SymbolSet::names(std::string_view prefix) const {
  Strings found;
  scan(prefix, [&](const std::string& name) {
    found.push_back(name);
    return true;
  });
  return found;
}

std::vector<std::uint64_t> SymbolSet::keys() const {
  if (source_) return source_->keys();
  std::vector<std::uint64_t> found;
  for (std::size_t slot = 0; slot < table_.size() / sizeof(std::uint64_t); ++slot) {
    if (const auto key = element_at<std::uint64_t>(table_, slot); key != 0) found.push_back(key);
  }
  return found;
}

}  // namespace matrix
