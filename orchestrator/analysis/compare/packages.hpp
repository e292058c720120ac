#pragma once

#include "analysis/check/checker.hpp"
#include "model/fail_on.hpp"
#include "model/torch_comparison.hpp"

namespace matrix {

/// Sorts the rows of a check into the comparison's lists of packages, by their verdicts on the first torch
/// and on each later one. A warning in `fail_on` that a package did not have on the first torch breaks it.
/// The binaries of each row's dependencies are judged here, and one that is broken is listed by its own name.
void sort_packages(const CheckServices& services, const CheckPlan& plan, const CheckResult& checked,
                   const CauseIds& fail_on, TorchComparison& comparison);

}  // namespace matrix
