#pragma once

#include "model/matrix_file.hpp"
#include "model/run.hpp"

namespace matrix {

/// Sets `expected`, `unexpected` and `reason` of a cell whose state and cause are settled. A failure
/// is expected only if each failed probe and test has an entry that allows it.
void apply_expectations(const std::vector<CellPattern>& expect, Cell& cell);

/// 1 if any cell is unexpected; otherwise 3 if some that should have a verdict have none; otherwise 0.
int exit_status(const std::vector<Cell>& cells);
/// The same, but never 0 for a run that did not finish.
int exit_status(const Run& run);
/// Whether it finished, with every verdict that it should have.
bool is_settled(const Run& run);

}  // namespace matrix
