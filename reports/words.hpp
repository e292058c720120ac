#pragma once

#include "model/run.hpp"

// The words and shapes that all reports share.

namespace matrix {

/// Returns a state's symbol, such as "✓", so that no state is shown by colour alone.
std::string_view shape(State state);
std::string_view state_meaning(State state);
/// Returns the cause that a failing cell is counted under. With no cause of its own, that is `build` or
/// `unknown`.
CauseId counted_cause(const Cell& cell);
/// A cause's id in a sentence. The id `unknown` is also the name of a state, so that cause is "unexplained".
std::string cause_word(CauseId cause);
/// What went wrong in a failing cell. Where no rule has explained the failure, this is the error itself.
const std::string& failure_text(const Cell& cell);
/// "and 3 more cells" for all but the first of these, or nothing if there is only one.
std::string other_cells(const std::vector<const Cell*>& cells);
/// Returns the one word that a grid shows in a cell: the cause of a `fail`, and otherwise the state.
std::string cell_word(const Cell& cell);

/// A label that a cell can carry besides its state, such as "flaky" or "regressed".
struct Mark {
  std::string_view id;
  std::string_view sign;  ///< The one character that stands for the mark in a grid.
  std::string_view meaning;
  bool (*applies)(const Cell& cell);

  /// The words that follow a number of cells in a legend.
  std::string_view label() const { return id == "warning" ? "with a warning" : id; }
};

/// Every mark, the most pressing first.
const std::vector<Mark>& all_marks();

/// `matrix VERB 'CELL'`
std::string cell_command(std::string_view verb, const Cell& cell);
/// The options with which `matrix run` takes the very files and commits of this stored run.
std::string lock_options(const RunInfo& run);
/// The options with which `matrix shell` finds this stored run.
std::string run_options(const RunInfo& run);
/// The command that runs this cell alone, as it was in this run; empty if the run came from no file.
std::string reproduce_command(const RunInfo& run, const Cell& cell);

/// "2022-07-21 03:04 UTC" of an ISO 8601 time.
std::string time_text(std::string_view iso_time);

}  // namespace matrix
