#pragma once

#include "model/run.hpp"

// The words and shapes that all reports share.

namespace matrix {

/// A state's shape, so that none is told by colour alone.
std::string_view shape(State state);
std::string_view state_meaning(State state);
/// The id that a failing cell is counted under, even if it came with no cause.
CauseId counted_cause(const Cell& cell);
/// A cell's one fact: the cause of a `fail`, and otherwise the state.
std::string cell_word(const Cell& cell);

/// Something that is true of a cell besides its state.
struct Mark {
  std::string_view id;
  std::string_view sign;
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
