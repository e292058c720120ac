#pragma once

#include "model/evidence.hpp"
#include "model/findings.hpp"
#include "model/run.hpp"

namespace matrix {

/// Gives a cell whose state is settled its `cause`, `also` and `warnings`, from its own evidence alone.
void diagnose(const Evidence& evidence, Cell& cell);

/// Adds what cells say about one another, such as where a failing binary passes. The order of the cells
/// changes nothing.
void relate(Run& run);

/// What is wrong with a package that was at most imported, and has no recipe to say what it may do without.
Findings examine(const Evidence& evidence);

/// The finding, if any, about a package that an interpreter can find in these places, in this order.
std::optional<Cause> examine_copies(const std::vector<Copy>& copies, const PythonFacts& python);

/// Gives a cell of which only the linkage is known its state too: `fail`, `links` or `unknown`.
void diagnose_statically(const Evidence& evidence, Cell& cell);

}  // namespace matrix
