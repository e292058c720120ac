#pragma once

#include "model/history.hpp"

namespace matrix {

/// Whether two failures of a cell have the same state and first cause.
bool fails_alike(const PastCell& before, const PastCell& now);

/// The probes, tests and further causes that fail a cell now and did not when it failed before, a phrase
/// each.
Strings new_failures(const PastCell& before, const PastCell& now);

}  // namespace matrix
