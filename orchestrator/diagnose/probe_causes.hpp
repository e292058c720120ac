#pragma once

#include "model/evidence.hpp"
#include "model/run.hpp"

namespace matrix {

/// Sets the cause of each failed probe from that probe's evidence alone, so that one fault does not hide
/// another. `causes` holds the causes for the package as a whole, and gains any new cause that a probe shows.
void find_probe_causes(const Evidence& evidence, std::vector<ProbeResult>& probes,
                       std::vector<Cause>& causes);

}  // namespace matrix
