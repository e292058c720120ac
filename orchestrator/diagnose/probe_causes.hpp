#pragma once

#include "model/evidence.hpp"
#include "model/run.hpp"

namespace matrix {

/// Gives each failed probe the cause that the rules see in it alone, so that one fault does not stand for
/// another. `causes` are the whole cell's, and gain those that they lack.
void find_probe_causes(const Evidence& evidence, std::vector<ProbeResult>& probes,
                       std::vector<Cause>& causes);

}  // namespace matrix
