#pragma once

#include "analysis/search/solution.hpp"

namespace matrix {

/// The result of installing a set and trying it.
struct Verification {
  ReleaseFaults faults;  ///< What fails in the set.
  std::vector<Rejection> reasons;
  Strings not_judged;  ///< A sentence for each package that could not be tried on this machine.
  Strings ran;         ///< What was imported and tested, one package on each line.
};

/// Installs the set into a scratch environment, building its source packages, and imports the named packages
/// and all that use torch. For a package that has a file in recipes/, it also runs the small tests listed
/// there. The verdicts replace the static ones in `solution`. Throws InfrastructureError.
Verification verify(const CheckServices& services, const Interpreter& python, const Request& request,
                    Solution& solution);

}  // namespace matrix
