#pragma once

#include <set>

#include "model/history.hpp"

namespace matrix {

/// Words the `matrix bisect` commands that find where the failures of a run began.
class BisectCommands {
 public:
  /// `run` must outlive it.
  explicit BisectCommands(const Run& run);

  /// For a change in the cell at that place: one for each of the extension and torch that has moved.
  Strings of(std::size_t place, const Change& change) const;

 private:
  std::string searched_row(const Cell& cell) const;

  const Run& run_;
  std::set<std::string> built_;        ///< The rows that are built from source.
  std::set<std::string> uncommitted_;  ///< The rows that no commit stands for.
  /// By a failing cell's place: the nearest column before its own, of the same variant, where its row passes.
  std::map<std::size_t, std::string> passes_on_;
};

}  // namespace matrix
