#pragma once

#include <deque>
#include <mutex>

#include "imports/module_names.hpp"

namespace matrix {

/// The Python names of a sequence of records. Each record stores, for each module, only the entries that it
/// has gained or lost since the record before. Once all are added, the class is safe for many threads.
class NameChanges {
 public:
  /// Adds the changes of the record at `place`, which must come after those added before. Throws BadBinary.
  void add(std::size_t place, std::string changes);
  /// The changes that lead from the last record to one with these names.
  std::string pack_next(const imports::NamesByModule& names) const;

  /// The names of a module in the record at `place`; null if that record has no such module.
  const imports::ModuleNames* find(std::size_t place, std::string_view module) const;
  /// The modules that any record has.
  Strings modules() const;

 private:
  struct Change {
    std::size_t place = 0;
    std::string_view entries;  ///< Sorted, and each followed by a line end.
    mutable std::optional<imports::ModuleNames> result;
  };
  using Changes = std::vector<Change>;

  static std::vector<std::string_view> entries_after(std::span<const Change> changes);

  std::deque<std::string> bodies_;
  std::map<std::string_view, Changes> changes_;
  mutable std::mutex mutex_;
};

}  // namespace matrix
