#include "diagnose/rules/rules.hpp"

namespace matrix::rules {

Finding timeout(const Situation& situation) {
  const auto hung =
      std::ranges::find(situation.failed_probes, ProbeEnding::timed_out, &ProbeEvidence::ending);
  if (hung == situation.failed_probes.end()) return {};
  Cause cause{
      .id = CauseId::timeout,
      .summary = fmt::format("The probe {} did not end in its time.", (*hung)->name),
      .evidence = {"It was stopped after " + duration_text((*hung)->seconds)},
      .fix = "Raise the probe's `timeout` if it is only slow; otherwise attach gdb to see where it waits."};
  append(cause.evidence, lines(last_lines(situation.evidence.output, 8)));
  return cause;
}

}  // namespace matrix::rules
