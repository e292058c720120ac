#pragma once

#include "model/evidence.hpp"
#include "model/run.hpp"

namespace matrix {

/// Gives a cell whose state is settled its `cause`, `also` and `warnings`, from its own evidence alone.
void diagnose(const Evidence& evidence, Cell& cell);

/// Adds what cells say about one another, such as where a failing binary passes. The order of the cells
/// changes nothing.
void relate(Run& run);

}  // namespace matrix
