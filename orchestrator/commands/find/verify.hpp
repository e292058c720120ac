#pragma once

#include "analysis/search/search.hpp"

namespace matrix {

/// What came of trying a set.
struct Verification {
  bool failed = false;  ///< Some package of the set fails.
  Strings not_judged;   ///< A sentence for each package that could not be tried on this machine.
};

/// Installs the set into a scratch environment, imports each package and runs the probes of shipped recipes.
/// The cells get those verdicts, and what fails is added to `bans`. Throws InfrastructureError.
Verification verify(const CheckServices& services, const Interpreter& python, Solution& solution, Bans& bans);

}  // namespace matrix
