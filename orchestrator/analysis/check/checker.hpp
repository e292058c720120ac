#pragma once

#include "analysis/check/pairing.hpp"

namespace matrix {

struct Checked {
  Run run;
  std::vector<Evidence> evidence;  ///< Of each pair, in their order.
};

/// Reads both sides of each pair, links them and judges them. It takes the pairing's run.
Checked check_pairs(const CheckServices& services, Pairing& pairing);

}  // namespace matrix
