#pragma once

#include "analysis/check/checker.hpp"
#include "model/fail_on.hpp"
#include "model/torch_comparison.hpp"

namespace matrix {

/// Sorts the rows of a check into the comparison's lists of packages, by their verdicts on the first torch
/// and on each later one. A warning in `fail_on` that a package did not have on the first torch breaks it.
void sort_packages(const CheckPlan& plan, const CheckResult& checked, const CauseIds& fail_on,
                   TorchComparison& comparison);

}  // namespace matrix
