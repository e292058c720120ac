#pragma once

#include <functional>

#include "history/predecessors.hpp"

namespace matrix {

/// Follows each cell of a run back through earlier runs, and fills in its `history`, its `periods` and the
/// dates of its failure. Runs without a verdict for the cell do not interrupt a failure. Dates that an
/// earlier run has stored are taken over, so they stay right after older runs are deleted.
class Timeline {
 public:
  /// `run` must outlive this object. Cells that have their dates already keep them. Each cell's `history`
  /// covers at most `history_size` runs.
  Timeline(Run& run, std::size_t history_size);

  /// Loads the whole cell of the earlier run that has this id.
  using CellLoader = std::function<Cell(const std::string&)>;
  /// Adds an earlier run; call it with the newest run first.
  void add_earlier_run(const PastRun& past, const CellLoader& load);
  /// Whether an even earlier run could change a cell's dates.
  bool needs_earlier_runs() const;
  /// Call this after the last earlier run. It adds what the run's own nightlies show, and the `bisect`
  /// commands.
  void finish();

 private:
  /// What the search knows of one cell.
  struct Search {
    PastCell cell;
    bool is_open = false;         ///< The dates are not final.
    bool had_dates = false;       ///< The dates were stored with the cell.
    bool is_new = false;          ///< The column was added beside an older one, and replaces none.
    bool met_no_verdict = false;  ///< An earlier cell without a verdict was asked for its dates.
  };

  static const PastCell* find(Search& search, Predecessors& earlier);
  void take_dates(std::size_t place, const PastCell& before, const RunAxes& axes, const CellLoader& load);
  void follow_own_nightlies();

  Run& run_;
  std::size_t history_size_;
  RunAxes axes_;
  std::vector<Search> searches_;
};

/// Whether the cell's last verdict is a failure that the matrix file does not expect.
bool is_broken(const Cell& cell);

}  // namespace matrix
