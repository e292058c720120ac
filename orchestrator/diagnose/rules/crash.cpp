#include "diagnose/rules/rules.hpp"

namespace matrix::rules {

Finding crash(const Situation& situation) {
  const auto crashed = std::ranges::find(situation.failed_probes, Ending::crashed, &ProbeEvidence::ending);
  // torch aborts on a second registration, and that rule has said it all.
  if (crashed == situation.failed_probes.end() || !registration_complaints(situation.said).empty()) return {};
  if (torch_layout(situation)) return {};
  const Evidence& evidence = situation.evidence;
  const ProbeEvidence& probe = **crashed;
  Cause cause{.id = "crash",
              .summary = fmt::format("The probe {} died of {}.", probe.name, signal_name(probe.signal)),
              .evidence = lines(last_lines(evidence.output, 8)),
              .fix = "Run the probe under gdb to see where."};
  if (evidence.build && !evidence.build->torch.empty() && evidence.build->torch != evidence.torch.version) {
    cause.evidence.push_back(
        fmt::format("It was built against torch {}; classes change their layout between "
                    "versions without any symbol going missing",
                    evidence.build->torch));
    cause.fix =
        fmt::format("First {}. If it still crashes, run the probe under gdb.", rebuild_here(evidence));
  }
  return cause;
}

}  // namespace matrix::rules
