#include "abi/built_for.hpp"
#include "diagnose/rules/rules.hpp"

namespace matrix::rules {
namespace {

constexpr std::size_t changes_shown = 8;

std::string describe(const LayoutChange& change) {
  return fmt::format("{} is {} in the binary and {} here", change.subject, change.built,
                     change.here ? std::to_string(*change.here) : "gone");
}

/// The binaries with changed layouts that load, or that lack only what the host may provide, the most certain
/// first. Empty if another binary lacks a symbol of torch's, since the failure to link is then the fault to
/// report.
Binaries affected(const Situation& situation) {
  const auto of_torch = [](const MissingSymbol& symbol) { return symbol.owner == Owner::torch; };
  if (!missing_symbols(situation, of_torch).empty()) return {};
  Binaries found = situation.working;
  if (situation.evidence.depth == Depth::linked) {
    std::ranges::copy_if(situation.blocking, std::back_inserter(found),
                         [](const BinaryLinkage* binary) { return binary->missing.empty(); });
  }
  std::erase_if(found, [&](const BinaryLinkage* binary) {
    return binary->layout_changes.empty() || is_optional(binary->path, situation.evidence);
  });
  std::ranges::stable_partition(found, [](const BinaryLinkage* binary) { return has_wrong_layout(*binary); });
  return found;
}

Cause cause_of(const Situation& situation, const Binaries& binaries, std::string_view outlook) {
  const Evidence& evidence = situation.evidence;
  const BinaryLinkage& first = *binaries.front();
  Cause cause{
      .id = CauseId::torch_layout,
      .summary = fmt::format("It links with {}, but was built for torch {}: {}.{}", torch_name(evidence),
                             first.built_for.text(), describe(first.layout_changes.front()), outlook),
      .evidence = provenance(situation, first),
      .fix = fmt::format("Install torch {}, or the release of it that was made for this torch; or {}.",
                         package_built_for(evidence.linkage).text(), rebuild_here(evidence))};
  Strings said;
  for (const BinaryLinkage* binary : binaries) {
    const std::size_t before = said.size();
    for (const LayoutChange& change : binary->layout_changes) {
      if (contains(said, change.subject) || said.size() - before == changes_shown) continue;
      if (said.size() == before)
        cause.evidence.push_back(short_path(binary->path, evidence) + " has compiled in:");
      said.push_back(change.subject);
      cause.evidence.push_back("  " + describe(change));
    }
  }
  return cause;
}

Finding warn_of_later_torch(const Situation& situation) {
  const Evidence& evidence = situation.evidence;
  const std::string& later = evidence.linkage.later_torch;
  if (later.empty()) return {};
  return Cause{
      .id = CauseId::torch_layout,
      .summary =
          fmt::format("It links with {}, but was published after torch {}, and may have been built for that.",
                      torch_name(evidence), later),
      .evidence = {"It was published on " + evidence.published,
                   "Its binaries look the same for torch " + package_built_for(evidence.linkage).text()},
      .fix =
          fmt::format("Prefer a release of it from before torch {}, or test it with `matrix run`.", later)};
}

}  // namespace

Finding torch_layout(const Situation& situation) {
  const Binaries binaries = affected(situation);
  if (binaries.empty()) return {};
  const bool certain = has_wrong_layout(*binaries.front());
  // A layout that may matter explains a crash or a wrong answer, but not any failing test of the project's.
  const bool shown =
      situation.guard == nullptr && situation.load_failures.empty() &&
      std::ranges::any_of(situation.failed_probes, [&](const ProbeEvidence* probe) {
        if (probe->ending == ProbeEnding::timed_out || probe->timing) return false;
        return certain || probe->ending == ProbeEnding::crashed || probe->kind == ProbeKind::code;
      });
  if (!shown && (!certain || situation.evidence.depth == Depth::probed)) return {};
  return cause_of(situation, binaries, "");
}

Finding warn_of_layouts(const Situation& situation) {
  const Binaries binaries = affected(situation);
  if (torch_version(situation)) return {};
  if (binaries.empty()) return warn_of_later_torch(situation);
  return cause_of(situation, binaries,
                  has_wrong_layout(*binaries.front())
                      ? " Code that relies on it goes wrong, perhaps without an error."
                      : " That may matter.");
}

}  // namespace matrix::rules
