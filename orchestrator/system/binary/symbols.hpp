#pragma once

#include <functional>
#include <memory>

#include "system/binary/packing.hpp"

namespace matrix {

/// A hash that is the same in every build of this program, so that it can be stored.
std::uint64_t symbol_key(std::string_view text);

/// Sorted names, front-coded, in bytes that belong to someone else.
class NameList {
 public:
  NameList() = default;
  /// Takes what `pack` wrote.
  explicit NameList(Unpacker& unpacker) : blocks_(unpacker.text()), names_(unpacker.text()) {}
  static void pack(const std::vector<std::string_view>& sorted, Packer& packer);

  /// Passes the names that start with `prefix` to `visit` with their places, in order, for as long as that
  /// returns true.
  void scan(std::string_view prefix, const std::function<bool(const std::string&, std::size_t)>& visit) const;

 private:
  std::string_view blocks_;  ///< The 32-bit offset in `names_` of each name that is stored whole.
  std::string_view names_;
};

/// A fixed set of names in one block of bytes, which is also its form on disk: a hash table for look-ups,
/// and a NameList for searches by prefix. Copies share the bytes.
class SymbolSet {
 public:
  using Visitor = std::function<bool(const std::string&)>;

  /// Names that are kept in another way, as the torch database keeps them.
  struct Source {
    virtual ~Source() = default;
    virtual bool has(std::uint64_t key) const = 0;
    virtual void scan(std::string_view prefix, const Visitor& visit) const = 0;
    virtual std::vector<std::uint64_t> keys() const = 0;
  };

  SymbolSet() = default;
  /// `keys` are further keys for `has` to know, which have no name.
  SymbolSet(std::vector<std::string_view> names, std::vector<std::uint64_t> keys);
  explicit SymbolSet(const Strings& names) : SymbolSet({names.begin(), names.end()}, {}) {}
  /// The set whose `bytes()` these are; `owner` keeps them alive. Throws BadBinary if they are no such thing.
  SymbolSet(std::string_view bytes, std::shared_ptr<const void> owner);
  /// Such a set has no `bytes()`.
  explicit SymbolSet(std::shared_ptr<const Source> source) : source_(std::move(source)) {}

  bool has(std::uint64_t key) const;
  /// Passes the names that start with `prefix` to `visit` in order, for as long as that returns true.
  void scan(std::string_view prefix, const Visitor& visit) const;
  /// The names that start with `prefix`.
  Strings names(std::string_view prefix = {}) const;
  /// All that `has` knows, in no order.
  std::vector<std::uint64_t> keys() const;
  std::string_view bytes() const { return bytes_; }

 private:
  std::shared_ptr<const Source> source_;
  std::shared_ptr<const void> owner_;
  std::string_view bytes_;
  std::string_view table_;  ///< Open addressing; a power of two of 64-bit keys, 0 where empty.
  NameList names_;
};

}  // namespace matrix
