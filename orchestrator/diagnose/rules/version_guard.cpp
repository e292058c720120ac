#include "diagnose/rules/rules.hpp"

namespace matrix::rules {

Finding version_guard(const Situation& situation) {
  // A package that finds no module for this Python may well blame torch.
  if (python_abi(situation)) return {};
  if (Finding read = refused_version(situation); read || situation.guard == nullptr) return read;
  const Evidence& evidence = situation.evidence;
  const RaisedException& raised = *situation.guard;
  Cause cause{.id = CauseId::version_guard,
              .summary = fmt::format("The package refuses {} on purpose.", torch_name(evidence)),
              .evidence = {fmt::format("{} raises {}: {}", short_path(raised.file, evidence), raised.type,
                                       first_line(trim(raised.message)))},
              .fix = "Install a torch that its message asks for, or a release of it that accepts this one."};
  cause.between = {normal_name(evidence.package), "torch"};
  if (!evidence.declared_torch.empty())
    cause.evidence.push_back("The package declares torch" + evidence.declared_torch);
  if (situation.linkage.inspected && situation.blocking.empty()) {
    cause.evidence.emplace_back("Without the check, its binaries would load");
  }
  return cause;
}

}  // namespace matrix::rules
