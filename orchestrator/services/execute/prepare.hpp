#pragma once

#include <set>

#include "services/execute/supplies.hpp"

namespace matrix {

/// Does the chores of these names into the cache, one after another, and tells of each. Trouble ends only the
/// chore that has it: the cells that need that one will meet it again.
void do_chores(Supplies& supplies, std::set<std::string> names, int cores,
               const std::function<void(const std::string&)>& tell);

}  // namespace matrix
