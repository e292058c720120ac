#pragma once

#include "store/store.hpp"

namespace matrix {

/// Deletes all runs but the newest `keep`, with their logs and lock files, and returns how many it deleted.
/// It also keeps the runs from which the next `--baseline` of each matrix takes a verdict, the runs that a
/// kept run names as its baseline, and the runs that may be under way.
std::size_t keep_newest(Store& store, const fs::path& state, std::size_t keep);

}  // namespace matrix
