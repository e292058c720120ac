#pragma once

#include "model/evidence.hpp"

namespace matrix {

using Binaries = std::vector<const BinaryLinkage*>;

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
};

/// Whether the recipe lets the library at `path` fail to load.
bool is_optional(const std::string& path, const Evidence& evidence);
/// Whether anything in the file itself keeps it from loading.
bool has_fault(const BinaryLinkage& binary, const Evidence& evidence);
/// The Python version, such as "3.9", that a module's name ties it to, if that is not `python`'s.
std::string other_python(const BinaryLinkage& binary, const PythonFacts& python);
/// Whether it is known to rely on a layout that this torch has otherwise.
bool has_wrong_layout(const BinaryLinkage& binary);
/// Whether a library that is neither torch's, CUDA's nor Python's is missing: FFmpeg, or the GPU's driver.
bool lacks_outside_library(const BinaryLinkage& binary);

}  // namespace matrix
