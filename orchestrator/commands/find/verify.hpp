#pragma once

#include "analysis/search/set_search.hpp"

namespace matrix {

/// The result of installing a set and trying it.
struct Verification {
  bool failed = false;  ///< Some package of the set fails.
  Strings not_judged;   ///< A sentence for each package that could not be tried on this machine.
};

/// Installs the set into a scratch environment and imports each package. For a package that has a file in
/// recipes/, it also runs the small tests listed there. The verdicts replace the static ones in `solution`,
/// and each failure is added to `known_failures`. Throws InfrastructureError.
Verification verify(const CheckServices& services, const Interpreter& python, Solution& solution,
                    KnownFailures& known_failures);

}  // namespace matrix
