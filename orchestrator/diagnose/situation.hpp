#pragma once

#include "diagnose/package_binaries.hpp"

namespace matrix {

/// The evidence, sorted into what the rules ask about. Where a recipe's probes ran, a fault that they never
/// came to is not why they failed. Otherwise every binary counts, unless an alternative to it is sound.
struct Situation {
  explicit Situation(const Evidence& evidence);

  const Evidence& evidence;
  const Linkage& linkage;
  std::vector<const ProbeEvidence*> failed_probes;
  std::string said;                         ///< What the failed probes raised and printed.
  std::vector<const FailedLoad*> refusals;  ///< The failed loads that matter.
  const FailedLoad* fatal = nullptr;  ///< The first of those that fails the package even if it is swallowed.
  const Raised* guard = nullptr;      ///< The package's own refusal of this torch.
  Binaries blocking;                  ///< Those that do not load, or will not once they are reached.
  Binaries spared;                    ///< Those that do not load, and that the package can do without.
  Binaries working;                   ///< Those that were loaded, or would be.
  std::map<const BinaryLinkage*, const Exemption*> exemptions;  ///< Why spared binaries do not count.
};

}  // namespace matrix
