#pragma once

#include "model/history.hpp"

namespace matrix {

/// Compares each cell of a run with its last verdict, so that a night without one hides no change.
class Comparison {
 public:
  /// `run` must outlive it.
  explicit Comparison(const Run& run);

  /// Takes in an earlier run; the newest comes first. Gives each cell's state in it, where it has one.
  std::vector<std::optional<PastState>> look_back(const PastRun& past);
  bool has_past() const { return newest_.has_value(); }
  /// Whether it still matters how the cells of a yet earlier run failed.
  bool needs_failures() const;

  /// "regressed", "fixed", "cause-changed", "new" or empty, for the cell in that place.
  std::string mark(std::size_t place) const;
  Diff diff() const;
  /// As `exit_status`, but that only a cell which has changed can be unexpected. With no past, all have.
  int exit_status() const;

 private:
  std::string change(std::size_t place) const;

  const Run& run_;
  std::optional<RunInfo> newest_;
  std::vector<std::optional<Sighting>> before_;
  std::vector<Sighting> gone_;
};

PastCell reduced(const Cell& cell);
PastRun as_past(const Run& run);

/// Empty for a run of the whole matrix as it is now. Any other is a baseline only to runs of the same scope.
std::string scope_of(const RunInfo& info);
/// Why that run cannot be named as the baseline of one with these `only` patterns; empty if it can.
std::string why_no_baseline(const RunInfo& baseline, const Strings& only);

}  // namespace matrix
