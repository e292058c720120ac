#pragma once

#include "diagnose/package_binaries.hpp"

namespace matrix {

/// The evidence about one package, sorted into what the rules ask about. If a recipe's probes ran, a faulty
/// binary that they never reached is not blamed for their failure. Otherwise every binary counts, unless a
/// sound alternative to it exists. The evidence must outlive this object.
struct Situation {
  explicit Situation(const Evidence& evidence);

  const Evidence& evidence;
  const Linkage& linkage;
  std::vector<const ProbeEvidence*> failed_probes;
  std::string probe_output;  ///< The exceptions and the output of the failed probes, as one text.
  std::vector<const FailedLoad*> load_failures;  ///< The failed loads that count against the package.
  /// The first such load that fails the package even if the package hid the error. Null if there is none.
  const FailedLoad* fatal = nullptr;
  const RaisedException* guard =
      nullptr;        ///< The exception by which the package itself refused this torch, or null.
  Binaries blocking;  ///< The needed binaries that do not load, or will not once they are reached.
  /// The blocking binaries that have a sound file of nearly the same name, which may or may not take their
  /// place.
  std::set<const BinaryLinkage*> maybe_replaced;
  Binaries exempt;   ///< The binaries that do not load, and that the package can do without.
  Binaries working;  ///< The binaries that were loaded, or would load.
  std::map<const BinaryLinkage*, const Exemption*> exemptions;  ///< Why exempt binaries do not count.
};

}  // namespace matrix
