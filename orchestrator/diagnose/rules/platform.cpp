#include "diagnose/rules/rules.hpp"

namespace matrix::rules {
namespace {

/// "linux-x86_64" of "x86-64", and "windows-x86_64" of "Windows x86-64".
std::string platform_of(const std::string& machine) {
  if (machine == "macOS") return machine;
  const std::string name = replace_all(machine, "x86-64", "x86_64");
  return name.starts_with("Windows ") ? replace_all(lower(name), " ", "-") : "linux-" + name;
}

}  // namespace

Finding platform(const Situation& situation) {
  const Evidence& evidence = situation.evidence;
  const std::string& torch = situation.linkage.torch.machine;
  const std::string meant = evidence.machine.platform.text();
  if (torch.empty()) return {};
  if (!meant.empty() && platform_of(torch) != meant) {
    return Cause{.id = CauseId::platform,
                 .summary = fmt::format("{} is for {}, and the machine is {}.", torch_name(evidence),
                                        platform_of(torch), meant),
                 .evidence = {"Its libraries are for " + torch},
                 .fix = fmt::format("Install torch's wheel for {}.", meant)};
  }
  const auto is_foreign = [&](const BinaryLinkage& binary) {
    return !binary.traits.machine.empty() && binary.traits.machine != torch;
  };
  // A package with binaries for several processors may well pick the right ones.
  const bool all_foreign = std::ranges::all_of(situation.linkage.binaries, is_foreign);
  Cause cause{.id = CauseId::platform,
              .fix = fmt::format("Install its wheel for {}, or build it there. To judge it for its own "
                                 "machine, give `check` that --platform.",
                                 platform_of(torch))};
  for (const BinaryLinkage* binary : situation.blocking) {
    const bool refused = std::ranges::count(situation.load_failures, binary->path, &FailedLoad::path) > 0;
    if (!is_foreign(*binary) || !(all_foreign || refused)) continue;
    cause.summary = fmt::format("It is built for {}, and {} for {}.", platform_of(binary->traits.machine),
                                torch_name(evidence), platform_of(torch));
    cause.evidence.push_back(
        fmt::format("{} is for {}", short_path(binary->path, evidence), binary->traits.machine));
  }
  return cause.evidence.empty() ? Finding() : cause;
}

}  // namespace matrix::rules
