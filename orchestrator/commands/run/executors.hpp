#pragma once

// Each function runs the session's matrix, saves the run in the store, and returns the run's id.

#include "commands/run/run.hpp"
#include "session/session.hpp"
#include "store/store.hpp"

namespace matrix {

std::int64_t run_locally(Session& session, Store& store, const RunOptions& options);
std::int64_t run_on_slurm(Session& session, Store& store, const RunOptions& options);

}  // namespace matrix
