#pragma once

#include "model/history.hpp"

namespace matrix {

/// Compares each cell of a run with its last verdict in earlier runs, so that a night without a verdict hides
/// no change.
class Comparison {
 public:
  /// `run` must outlive this object.
  explicit Comparison(const Run& run);

  /// Adds an earlier run; call it with the newest run first. Returns each cell's state in that run, or
  /// nothing for a cell that the run lacks.
  std::vector<std::optional<PastState>> add_earlier_run(const PastRun& past);
  /// Whether any earlier run has been added.
  bool has_past() const { return newest_.has_value(); }
  /// Whether a cell with a verdict still lacks an earlier one, so that the next run to add must be loaded
  /// with its failures and tests.
  bool needs_details() const;

  /// Returns "regressed", "fixed", "cause-changed", "fewer-tests", "new" or "" for `run.cells[place]`.
  std::string mark(std::size_t place) const;
  Diff diff() const;
  /// Like the free `exit_status`, except that only a changed cell counts as unexpected. With no earlier run,
  /// every cell counts.
  int exit_status() const;

 private:
  std::string change(std::size_t place) const;

  const Run& run_;
  std::optional<RunInfo> newest_;
  /// For each cell, its last verdict or else its last state.
  std::vector<std::optional<CellSnapshot>> before_;
  std::vector<CellSnapshot> gone_;  ///< The cells of the previous run that this run lacks.
};

/// Keeps only the fields of a cell that a comparison needs.
PastCell as_past_cell(const Cell& cell);
PastRun as_past(const Run& run);

/// Returns a text for the run's `--only` patterns and replayed date, which is empty for a run of the whole
/// matrix as it is now. A run with a scope is a baseline only for runs of the same scope.
std::string scope_of(const RunInfo& info);
/// Says why `baseline` cannot be the baseline of a run with these `only` patterns. Empty if it can.
std::string why_no_baseline(const RunInfo& baseline, const Strings& only);

}  // namespace matrix
