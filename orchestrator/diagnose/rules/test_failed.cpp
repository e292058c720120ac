#include "diagnose/rules/rules.hpp"

namespace matrix::rules {
namespace {

/// The first failed assert or exception that the probe printed; empty if there is none.
std::string first_complaint(const ProbeEvidence& probe) {
  const Strings said = lines((probe.raised ? probe.raised->message + "\n" : "") + probe.output);
  for (std::size_t i = 0; i < said.size(); ++i) {
    const std::string& line = said[i];
    const std::string kind = line.substr(0, line.find(':'));
    const bool raised =
        !contains(kind, " ") && (kind.ends_with("Error") || kind.ends_with("Exception") || kind == "Failed");
    if (!raised && !line.starts_with("assert ")) continue;
    // NumPy's asserts begin their message on the next line.
    return line.ends_with(':') && i + 1 < said.size() ? line + " " + said[i + 1] : line;
  }
  return "";
}

}  // namespace

Finding test_failed(const Situation& situation) {
  constexpr std::size_t tests_shown = 20;
  const auto found = std::ranges::find_if(situation.failed_probes, [](const ProbeEvidence* probe) {
    return probe->kind == ProbeKind::command || !probe->failed_tests.empty();
  });
  if (found == situation.failed_probes.end()) return {};
  const ProbeEvidence& probe = **found;
  const Strings& tests = probe.failed_tests;
  Cause cause{
      .id = CauseId::test_failed,
      .summary = tests.empty() ? fmt::format("The command of the probe {} failed: {}.", probe.name,
                                             first_line(probe.actual))
                               : fmt::format("{} failed in the probe `{}`: {}.",
                                             counted(tests.size(), "test"), probe.name, listed(tests, 3)),
      .fix =
          "`matrix show` has its output, and `matrix shell` opens its environment. If it used to pass, "
          "`matrix bisect` finds the commit or the torch at which it stopped."};
  if (const std::string complaint = first_complaint(probe); !complaint.empty())
    cause.summary += fmt::format(" {}: {}", tests.size() > 1 ? "The first says" : "It says", complaint);
  for (std::size_t i = 0; i < std::min(tests.size(), tests_shown); ++i)
    cause.evidence.push_back("Failed: " + tests[i]);
  const Strings errors = lines(probe.raised ? probe.raised->message : last_lines(probe.output, 4));
  for (std::size_t i = 0; i < std::min<std::size_t>(errors.size(), 4); ++i)
    cause.evidence.push_back(errors[i].substr(0, 600));
  if (!situation.working.empty() && situation.blocking.empty())
    cause.evidence.emplace_back("Every symbol of the binaries that were loaded resolves");
  return cause;
}

}  // namespace matrix::rules
