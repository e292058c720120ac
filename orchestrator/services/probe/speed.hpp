#pragma once

#include <functional>

#include "model/evidence.hpp"

namespace matrix {

/// One more round of the named benchmark probe, in a new interpreter.
using Round = std::function<ProbeEvidence(const std::string&)>;

/// Times the benchmark probes that passed in `evidence` against the same probes on the column called `name`.
/// The two take turns, so whatever else loads the machine falls on both, and no timing from another hour or
/// another machine is ever compared. A probe that is too slow no longer passes.
void compare_speed(const Round& own, const Round& baseline, const std::string& name, Evidence& evidence);

}  // namespace matrix
