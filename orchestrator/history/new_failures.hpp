#pragma once

#include "model/history.hpp"

namespace matrix {

/// Whether two failures of a cell have the same state and first cause.
bool fails_alike(const PastCell& before, const PastCell& now);

/// Returns a phrase for each probe, test and further cause that fails a cell now and did not when the cell
/// failed before.
Strings new_failures(const PastCell& before, const PastCell& now);

}  // namespace matrix
