#pragma once

// Each function runs the session's matrix, saves the run in the store, and returns the run's id.

#include "commands/run/run.hpp"
#include "session/session.hpp"
#include "store/store.hpp"

namespace matrix {

/// Is told the id of a run whose verdicts are stored, and the ids of the cells whose fixes are still to be
/// found.
using VerdictsStored = std::function<void(std::int64_t, const std::set<std::string>&)>;

std::int64_t run_locally(Session& session, Store& store, const RunOptions& options,
                         const VerdictsStored& stored);
std::int64_t run_on_slurm(Session& session, Store& store, const RunOptions& options);

}  // namespace matrix
