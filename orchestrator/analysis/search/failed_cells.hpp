#pragma once

#include "analysis/check/set_contents.hpp"
#include "analysis/search/plan.hpp"

namespace matrix {

/// The failing cells of a check whose rows are published wheels. They point into `run` and `evidence`.
/// `of_set` are the indexes for the rows of a whole set.
std::vector<FailedPackage> failed_wheels(const CheckPlan& plan, Run& run,
                                         const std::vector<Evidence>& evidence, const Indexes& of_set);

/// The checked set with its failures, of which there must be one. Its `path` is left empty.
BrokenSet broken_set(const CheckPlan& plan, const SetContents& contents, std::vector<FailedPackage> failures);

}  // namespace matrix
