#pragma once

#include <mutex>
#include <optional>

#include "system/binary/symbols.hpp"

namespace matrix {

/// A set of a NamePool's entries, as ranges of their numbers: start, end, start, end, in rising order. Each
/// end is exclusive.
using EntryRanges = std::vector<std::uint32_t>;

/// The symbol names of many records, each stored once and numbered in the order of arrival. Hash keys without
/// a name are entries too. A pool that is no longer added to is safe for many threads.
class NamePool {
 public:
  /// Writes to `packer` the names and keys that `sets` have and the pool lacks.
  void pack_additions(const std::vector<const SymbolSet*>& sets, Packer& packer) const;
  /// Adds the entries that `pack_additions` wrote. The bytes must outlive the pool.
  void add(Unpacker& unpacker);

  std::size_t size() const { return keys_.size(); }
  /// Encodes a set as ranges of entries. The pool must have all of the set's keys.
  EntryRanges ranges_of(const SymbolSet& set) const;
  /// A SymbolSet that views these entries. The set must not outlive the pool.
  SymbolSet set_of(std::shared_ptr<const EntryRanges> runs) const;

 private:
  class View;
  using Matches = std::vector<std::pair<std::string, std::uint32_t>>;

  std::optional<std::uint32_t> find(std::uint64_t key) const;
  void index(std::size_t from);
  std::shared_ptr<const Matches> starting_with(std::string_view prefix) const;

  std::vector<std::pair<NameList, std::uint32_t>> lists_;  ///< Each with the number of its first name.
  std::vector<std::uint64_t> keys_;
  std::vector<std::uint32_t> table_;  ///< Open addressing: an entry's number plus one, and 0 where empty.
  mutable std::mutex mutex_;
  /// The results of earlier searches by prefix. The same prefixes are asked of each library of each release.
  mutable std::map<std::string, std::shared_ptr<const Matches>, std::less<>> searches_;
};

}  // namespace matrix
