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
/// Returns the one word that a grid shows in a cell: the cause of a `fail`, and otherwise the state.
std::string cell_word(const Cell& cell);

/// A label that a cell can carry besides its state, such as "flaky" or "regressed".
struct Mark {
  std::string_view id;
  std::string_view sign;  ///< The one character that stands for the mark in a grid.
  std::string_view meaning;
  bool (*applies)(const Cell& cell);
};

/// Every mark, the most pressing first.
const std::vector<Mark>& all_marks();

/// `matrix VERB 'CELL'`
std::string cell_command(std::string_view verb, const Cell& cell);
/// The command that runs this cell alone; empty if the run came from no file.
std::string reproduce_command(const RunInfo& run, const Cell& cell);

/// "2022-07-21 03:04 UTC" of an ISO 8601 time.
std::string time_text(std::string_view iso_time);

}  // namespace matrix
