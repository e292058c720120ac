#pragma once

#include "model/matrix_file.hpp"
#include "model/run.hpp"

namespace matrix {

/// Sets `expected`, `unexpected` and `reason` of a finished cell from the matrix file's `expect` entries. A
/// failure is expected only if each failed probe and test has an entry that allows it.
void apply_expectations(const std::vector<CellPattern>& expect, Cell& cell);

/// Returns 1 if any cell is unexpected, otherwise 3 if a cell that is not excluded lacks a verdict, otherwise
/// 0.
int exit_status(const std::vector<Cell>& cells);
/// Returns the exit status of the run's cells, but 3 in place of 0 if the run did not finish.
int exit_status(const Run& run);
/// Whether the run finished and every cell that is not excluded has a verdict.
bool is_fully_judged(const Run& run);

}  // namespace matrix
