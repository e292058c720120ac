#pragma once

#include "analysis/check/check_plan.hpp"

namespace matrix {

/// The verdicts of a static check, and the evidence behind them.
struct CheckResult {
  Run run;  ///< The report, in the same form as that of `matrix run`, with one cell for each extension and
            ///< torch.
  std::vector<Evidence> evidence;  ///< The evidence of each pair, in the order of CheckPlan::pairs.
  /// For each pair, the extensions among the dependencies that were resolved for it, if the plan asks for
  /// those.
  std::vector<Packages> dependencies;
};

/// Reads the extension and the torch of each pair, links them and judges them. The plan's `run` is moved into
/// the result.
CheckResult check_pairs(const CheckServices& services, CheckPlan& plan);

}  // namespace matrix
