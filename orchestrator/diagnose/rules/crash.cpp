#include "diagnose/rules/rules.hpp"

namespace matrix::rules {
namespace {

constexpr std::size_t lines_before = 4;
constexpr std::size_t lines_shown = 8;

/// The end of the output or, if Python dumped its stack, what came just before and the innermost frames.
Strings last_words(const std::string& output) {
  const std::size_t dump = output.rfind("Fatal Python error: ");
  if (dump == std::string::npos) return lines(last_lines(output, lines_shown));
  Strings shown = lines(last_lines(output.substr(0, dump), lines_before));
  for (const std::string& line : lines(output.substr(dump))) {
    const bool is_ours = contains(line, "/agents/") && contains(line, "/matrix_");
    if (shown.size() < lines_shown && line.starts_with("  File ") && !is_ours && !contains(line, "<frozen "))
      shown.push_back(line);
  }
  return shown;
}

}  // namespace

Finding crash(const Situation& situation) {
  const auto crashed =
      std::ranges::find(situation.failed_probes, ProbeEnding::crashed, &ProbeEvidence::ending);
  // torch aborts on a second registration, which the rule for duplicate registrations already explains.
  if (crashed == situation.failed_probes.end() ||
      !lines_with(situation.probe_output, registration_complaints).empty())
    return {};
  if (torch_layout(situation)) return {};
  const Evidence& evidence = situation.evidence;
  const ProbeEvidence& probe = **crashed;
  Cause cause{.id = CauseId::crash,
              .summary = fmt::format("The probe {} died of {}.", probe.name, signal_name(probe.signal)),
              .evidence = last_words(evidence.output),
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
