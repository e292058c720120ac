#pragma once

#include <optional>

#include "model/evidence.hpp"
#include "model/run.hpp"

namespace matrix {

/// The conclusion from the evidence about one package beside one torch.
struct Verdict {
  State state = State::not_run;
  std::string detail;  ///< One line that says what went wrong; empty for a pass.
  /// The causes of a failure. For any other state, these faults would show unless the host provides what is
  /// missing.
  std::vector<Cause> causes;
  std::vector<Cause> warnings;
  std::vector<ProbeResult> probes;
  bool partial = false;                  ///< The package passed, but its GPU probes did not run.
  bool flaky = false;                    ///< The package passed only when its probes were run again.
  std::string excerpt;                   ///< The last lines of the output; empty for a pass.
  std::optional<GpuCoverage> gpu;        ///< The GPUs that the package runs on; empty if it has no GPU code.
  std::optional<GpuCoverage> torch_gpu;  ///< The GPUs that torch runs on; empty if it has no GPU code.
  bool declared = true;                  ///< The package's metadata allows this torch.

  /// Whether the package can be recommended beside this torch.
  Compatibility compatibility() const { return compatibility_of(state, ids_of(causes), ids_of(warnings)); }
};

/// Derives the verdict from the evidence, for every command. Only probes earn a `pass`; without probes the
/// best state is `links`, and `fail` has to be proven. Trouble of matrix's own is never a failure.
Verdict judge(const Evidence& evidence);
/// Stores a verdict in a cell.
void record(Verdict verdict, Cell& cell);

/// A package that Python imported from another place than where it is installed.
struct ShadowedPackage {
  std::string package;
  std::string imported;  ///< The file that Python imported.
  std::string hidden;    ///< The installed copy that Python should have imported.
};
/// The first package, torch included, that the probes imported from the wrong place. Empty if there is none.
std::optional<ShadowedPackage> find_shadow(const Evidence& evidence);

/// Whether the same inputs would give the same evidence again. False for timeouts, slowdowns, flaky passes,
/// and every state but `pass` and `fail`.
bool is_repeatable(const Evidence& evidence, const Verdict& verdict);

}  // namespace matrix
