#pragma once

#include <functional>

#include "model/evidence.hpp"

namespace matrix {

/// Runs one more round of the named benchmark probe, in a new interpreter.
using BenchmarkRound = std::function<ProbeEvidence(const std::string&)>;

/// Times the benchmark probes that passed in `evidence` against the same probes on the baseline torch, which
/// is called `name`. The rounds of `own` and `baseline` alternate, so other load on the machine affects both,
/// and no timing from another hour or machine is ever compared. A probe that is too slow is marked as failed.
void compare_speed(const BenchmarkRound& own, const BenchmarkRound& baseline, const std::string& name,
                   Evidence& evidence);

}  // namespace matrix
