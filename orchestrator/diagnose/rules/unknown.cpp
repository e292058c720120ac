#include "diagnose/rules/rules.hpp"

namespace matrix::rules {

Cause unknown(const Situation& situation) {
  Cause cause{
      .id = CauseId::unknown,
      .summary = "It fails, and no rule explains why.",
      .fix =
          "Read the log. If it works with another torch, rebuild it against this one: torch also changes "
          "in ways that no symbol shows."};
  if (const auto* first = situation.failed_probes.empty() ? nullptr : situation.failed_probes.front();
      first != nullptr && first->raised && first->kind != ProbeKind::command) {
    cause.summary += " It raises " + first_line(first->actual).substr(0, 300);
    // These errors come from Python code that no longer fits, which a new build of the same source keeps.
    if (situation.load_failures.empty() &&
        contains(Strings{"ImportError", "ModuleNotFoundError", "AttributeError", "NameError", "SyntaxError",
                         "FileNotFoundError"},
                 first->raised->type))
      cause.fix =
          "Read the traceback in the log. If it works with another torch or Python, use a release of it for "
          "this one.";
  }
  for (const ProbeEvidence* probe : situation.failed_probes) {
    cause.evidence.push_back(fmt::format("The probe {}: {}", probe->name, first_line(probe->actual)));
  }
  for (const FailedLoad* load : situation.load_failures)
    cause.evidence.push_back("The loader said: " + load->error);
  for (const BinaryLinkage* binary : situation.blocking) {
    if (binary->unreadable.empty()) continue;
    cause.evidence.push_back(binary->unreadable);
    cause.fix = "Install it again, from a build for this machine.";
  }
  if (!situation.working.empty() && situation.blocking.empty()) {
    cause.evidence.emplace_back("Every symbol of the binaries that were loaded resolves");
    append(cause.evidence, provenance(situation, *situation.working.front()));
  }
  return cause;
}

}  // namespace matrix::rules
