#pragma once

#include "services/execute/cell_job.hpp"

namespace matrix {

/// Times the benchmark probes that passed in `evidence` against the same probes in `baseline`, the cell of
/// the column called `name`. The two take turns in new interpreters, so whatever else loads the machine falls
/// on both, and no timing from another hour or another machine is ever compared. A probe that is too slow no
/// longer passes.
void compare_speed(const CellJob& job, const CellJob& baseline, const std::string& name, Evidence& evidence);

}  // namespace matrix
