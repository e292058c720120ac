#pragma once

#include "diagnose/situation.hpp"
#include "model/findings.hpp"
#include "model/run.hpp"

namespace matrix {

// These functions apply the rules of diagnose/rules/ to the evidence about one package beside one torch.

/// Why the package fails, in the order in which a user would meet the faults. Never empty: if no rule fits,
/// the cause is `unknown`.
std::vector<Cause> find_causes(const Situation& situation);
/// The faults that keep the package from working on the target machine, or with the other packages of its
/// environment, even if the package loads.
std::vector<Cause> find_machine_causes(const Situation& situation);
/// Warnings about what works here and may not work elsewhere. An id that is in `causes` is left out.
std::vector<Cause> find_warnings(const Situation& situation, const std::vector<Cause>& causes);

/// Adds to each failing cell's advice the torch builds on which the same binary passes. The order of the
/// cells does not matter.
void add_passing_columns(Run& run);

}  // namespace matrix
