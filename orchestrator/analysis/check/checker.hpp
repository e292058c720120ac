#pragma once

#include "analysis/check/pairing.hpp"

namespace matrix {

/// The verdicts of a static check, which are the cells of `run`, and the evidence behind them.
struct Checked {
  Run run;
  std::vector<Evidence> evidence;  ///< The evidence of each pair, in the order of CheckPlan::pairs.
};

/// Reads the extension and the torch of each pair, links them and judges them. The plan's `run` is moved into
/// the result.
Checked check_pairs(const CheckServices& services, Pairing& pairing);

}  // namespace matrix
