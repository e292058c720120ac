#pragma once

#include "reports/grid.hpp"
#include "reports/words.hpp"

namespace matrix {

/// A message, and the cells that share it.
struct Remark {
  std::string text;
  const Cause* cause = nullptr;    ///< The first cell's cause or warning, or null.
  std::vector<const Cell*> cells;  ///< The cells, unexpected ones first.
};

/// A section of a report: the cells of one cause, of one warning, or of one state that is not a verdict.
struct Topic {
  std::string id;
  std::string_view meaning;   ///< What the id stands for; empty for an unexpected pass.
  State state = State::fail;  ///< The state of the first cell.
  std::size_t cells = 0;
  std::size_t expected = 0;     ///< How many of the cells were expected to fail.
  std::vector<Remark> remarks;  ///< The cells, grouped by their message.
};

/// Whether a run went as expected, had an unexpected result, or lacks some verdicts.
enum class RunOutcome { as_expected, unexpected, incomplete };

/// What every report says about a run beside its grid. Within each list, unexpected results come first. The
/// summary points into the run.
struct ReportSummary {
  RunOutcome outcome = RunOutcome::as_expected;
  bool nothing_ran = false;  ///< Whether all verdicts come from the static check.
  std::string verdict;       ///< The result of the run in one sentence.
  Strings caption;           ///< What holds for all cells: the run, its time, the one Python.
  std::vector<std::pair<State, std::size_t>> states;  ///< The states that occur, with their counts of cells.
  /// The marks that occur, with their counts of cells, except those that the caption states.
  std::vector<std::pair<const Mark*, std::size_t>> marks;
  std::vector<Topic> causes;
  std::vector<Topic> unexpected_passes;  ///< Passes where a failure was expected.
  std::vector<Topic> warnings;
  std::vector<Topic> without_verdict;  ///< Why cells have no verdict.
  const Cell* next = nullptr;          ///< The cell that most needs a look, if any does.

  /// Returns the one-character signs of those `marks` that apply to the cell.
  std::string signs(const Cell& cell) const;
};

/// Counts and groups the `cells` of the grid, which may be only some of the run's.
ReportSummary summarize(const Run& run, const ReportGrid& grid);

/// Returns the count of a topic's cells, such as "7 cells, 2 expected".
std::string cell_count_text(const Topic& topic);
/// "and 3 more cells", or nothing if the remark has one cell.
std::string other_cells(const Remark& remark);
/// Returns the first few lines of a remark's evidence, going on past a line that ends in a colon.
Strings leading_evidence(const Remark& remark);
/// Returns "and 9 more cells with other details" for the cells that the first `shown` remarks leave out, or
/// "" if there are none.
std::string cells_beyond(const Topic& topic, std::size_t shown);

}  // namespace matrix
