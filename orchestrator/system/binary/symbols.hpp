#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace matrix {

/// A hash that is the same in every build of this program, so that it can be stored.
std::uint64_t symbol_key(std::string_view text);

/// A fixed set of names in one block of bytes, which is also its form on disk: a hash table for look-ups,
/// and the names sorted and front-coded for searches by prefix. Copies share the bytes.
class SymbolSet {
 public:
  SymbolSet() = default;
  /// `keys` are further keys for `has` to know, which have no name.
  SymbolSet(std::vector<std::string_view> names, std::vector<std::uint64_t> keys);
  /// The set whose `bytes()` these are; `owner` keeps them alive. Throws BadBinary if they are no such thing.
  SymbolSet(std::string_view bytes, std::shared_ptr<const void> owner);

  bool has(std::uint64_t key) const;
  /// Passes the names that start with `prefix` to `visit` in order, for as long as that returns true.
  void scan(std::string_view prefix, const std::function<bool(const std::string&)>& visit) const;
  std::string_view bytes() const { return bytes_; }

 private:
  std::shared_ptr<const void> owner_;
  std::string_view bytes_;
  std::string_view table_;   ///< Open addressing; a power of two of 64-bit keys, 0 where empty.
  std::string_view blocks_;  ///< The 32-bit offset in `names_` of each name that is stored whole.
  std::string_view names_;
};

/// Appends numbers and texts to a string, for `Unpacker` to read back in the same order.
struct Packer {
  std::string bytes;
  void number(std::uint64_t value);
  void text(std::string_view value);
};

/// Throws BadBinary where the bytes run out.
struct Unpacker {
  std::string_view rest;
  std::uint64_t number();
  std::string_view text();
};

}  // namespace matrix
