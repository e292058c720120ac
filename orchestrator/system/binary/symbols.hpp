#pragma once

#include <functional>
#include <memory>

#include "system/binary/packing.hpp"

namespace matrix {

/// The hash of a name. The hash is the same in every build of this program, so that it can be stored.
std::uint64_t symbol_key(std::string_view text);

/// A view of sorted names that are front-coded: a name omits the start that it shares with the name before.
/// The list does not own its bytes.
class NameList {
 public:
  NameList() = default;
  /// Reads what `pack` wrote.
  explicit NameList(Unpacker& unpacker) : blocks_(unpacker.text()), names_(unpacker.text()) {}
  /// Writes names, which must be sorted, to `packer`.
  static void pack(const std::vector<std::string_view>& sorted, Packer& packer);

  /// Passes each name that starts with `prefix` to `visit` with its index, in order, until `visit` returns
  /// false.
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

  /// The interface for a set whose names are stored in another form, as in the torch database.
  struct Source {
    virtual ~Source() = default;
    virtual bool has(std::uint64_t key) const = 0;
    virtual void scan(std::string_view prefix, const Visitor& visit) const = 0;
    virtual std::vector<std::uint64_t> keys() const = 0;
  };

  SymbolSet() = default;
  /// Builds a set of `names`. `keys` are further hashes without a name, which only `has` and `keys` report.
  SymbolSet(std::vector<std::string_view> names, std::vector<std::uint64_t> keys);
  explicit SymbolSet(const Strings& names) : SymbolSet({names.begin(), names.end()}, {}) {}
  /// Restores a set from its `bytes()`, which `owner` keeps alive. Throws BadBinary if the bytes are no set.
  SymbolSet(std::string_view bytes, std::shared_ptr<const void> owner);
  /// Makes a set that forwards to `source`. Such a set has no `bytes()`.
  explicit SymbolSet(std::shared_ptr<const Source> source) : source_(std::move(source)) {}

  /// Whether the set has a name with this `symbol_key`.
  bool has(std::uint64_t key) const;
  /// Passes each name that starts with `prefix` to `visit`, in order, until `visit` returns false.
  void scan(std::string_view prefix, const Visitor& visit) const;
  /// The names that start with `prefix`.
  Strings names(std::string_view prefix = {}) const;
  /// Every key for which `has` is true, in no particular order.
  std::vector<std::uint64_t> keys() const;
  /// The set's stored form.
  std::string_view bytes() const { return bytes_; }

 private:
  std::shared_ptr<const Source> source_;
  std::shared_ptr<const void> owner_;
  std::string_view bytes_;
  std::string_view table_;  ///< Open addressing; a power of two of 64-bit keys, 0 where empty.
  NameList names_;
};

}  // namespace matrix
