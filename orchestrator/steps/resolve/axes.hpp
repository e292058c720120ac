#pragma once

#include "engine/grid.hpp"
#include "model/event.hpp"
#include "steps/resolve/pythons.hpp"

namespace matrix {

/// Turns a plan's entries into named columns and rows, looking up ranges, nights and existing installations,
/// and lays them out. What cannot be looked up stays in the grid, with its obstacle.
Grid expand_plan(const Plan& plan, const Strings& only, Resolver& resolver, Pythons& pythons,
                 const Listener& listener);

}  // namespace matrix
