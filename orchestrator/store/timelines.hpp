#pragma once

#include "store/store.hpp"

namespace matrix {

/// Gives the cells of a stored run their results in all earlier runs, and the dates of their failures.
void add_timeline(const Store& store, Run& run);
/// Stores the dates of a run's failures, where the run lacks them: it was killed, or an older version made
/// it.
void store_missing_dates(Store& store, std::int64_t id);

}  // namespace matrix
