#pragma once

#include "store/store.hpp"

namespace matrix {

/// Drops all runs but the newest `keep`, with their logs and lock files, and gives their number. It spares
/// the runs that the next `--baseline` of each matrix takes a verdict from, those that a run that stays has
/// named as its baseline, and those that may be under way.
std::size_t keep_newest(Store& store, const fs::path& state, std::size_t keep);

}  // namespace matrix
