#pragma once

#include "analysis/search/set_search.hpp"

namespace matrix {

/// The result of installing a set and trying it.
struct Verification {
  bool failed = false;  ///< Some package of the set fails.
  Strings not_judged;   ///< A sentence for each package that could not be tried on this machine.
};

/// Installs the set into a scratch environment, imports each package and runs the probes of shipped recipes.
/// The solution's cells get those verdicts, and each failure is added to `known_failures`. Throws
/// InfrastructureError.
Verification verify(const CheckServices& services, const Interpreter& python, Solution& solution,
                    KnownFailures& known_failures);

}  // namespace matrix
