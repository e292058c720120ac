#pragma once

#include <optional>

#include "model/evidence.hpp"
#include "model/run.hpp"

namespace matrix {

/// What evidence comes to.
struct Verdict {
  State state = State::not_run;
  std::string detail;
  std::vector<Cause> causes;  ///< Of a failure. For any other state, what would be if the host does not help.
  std::vector<Cause> warnings;
  std::vector<ProbeResult> probes;
  bool partial = false;
  bool flaky = false;
  std::string excerpt;
  std::optional<GpuCoverage> gpu;
  std::optional<GpuCoverage> torch_gpu;

  /// Whether the package can be recommended beside this torch.
  Compatibility compatibility() const { return compatibility_of(state, ids_of(causes), ids_of(warnings)); }
};

/// The verdict of every command. Only probes earn a `pass`; without them the best is `links`, and `fail` has
/// to be proven. Our own trouble is never a failure.
Verdict judge(const Evidence& evidence);
/// Gives a cell its verdict.
void record(Verdict verdict, Cell& cell);

/// A package that Python took from elsewhere than where it is installed.
struct Shadow {
  std::string package;
  std::string imported;
  std::string hidden;
};
std::optional<Shadow> find_shadow(const Evidence& evidence);

/// Whether the same inputs would give the same evidence again: timeouts, slowdowns, flaky passes and trouble
/// would not.
bool is_repeatable(const Evidence& evidence, const Verdict& verdict);

}  // namespace matrix
