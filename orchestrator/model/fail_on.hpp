#pragma once

// These functions turn the warnings that --fail-on or `fail-on:` names into failures.

#include "model/findings.hpp"
#include "model/run.hpp"

namespace matrix {

using CauseIds = std::vector<CauseId>;

/// The causes that these words name. A word may be a list with commas, and "warnings" stands for every cause.
/// Throws BadInput for any other word.
CauseIds read_fail_on(const Strings& words);

/// Fails a cell that does not fail yet, if it has one of these warnings. Returns whether it did.
bool apply_fail_on(const CauseIds& ids, Cell& cell);
/// Makes findings of these warnings.
void apply_fail_on(const CauseIds& ids, Findings& findings);

}  // namespace matrix
