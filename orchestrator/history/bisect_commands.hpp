#pragma once

#include <set>

#include "model/history.hpp"

namespace matrix {

/// Writes the `matrix bisect` commands that find where the failures of a run began.
class BisectCommands {
 public:
  /// `run` must outlive this object.
  explicit BisectCommands(const Run& run);

  /// Returns the commands for a change in `run.cells[place]`: one if the extension's commit has changed, and
  /// one if torch has. Empty if the cell does not fail or has no known good end.
  Strings of(std::size_t place, const Change& change) const;
  /// Like `of`, but from the cell's last pass to its first failure, however long ago those were.
  Strings since_last_pass(std::size_t place) const;

 private:
  std::string command(const Cell& cell, const std::string& row, const Strings& ends) const;
  Strings between(std::size_t place, const std::optional<DatedResult>& good, const DatedResult& bad) const;
  std::string searched_row(const Cell& cell) const;

  const Run& run_;
  std::set<std::string> built_;        ///< The rows that are built from source.
  std::set<std::string> uncommitted_;  ///< The rows built with uncommitted changes.
  /// For each failing cell's index, the nearest earlier column of the same variant on which its row passes.
  std::map<std::size_t, std::string> passes_on_;
};

}  // namespace matrix
