#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "abi/built_for.hpp"
#include "diagnose/rules/rules.hpp"
#include "fixes/torch_needs.hpp"
#include "packages/version.hpp"

namespace matrix::rules {
namespace {

bool is_outside_declared(const Evidence& evidence) {
  return !allows_torch(evidence.declared_torch, evidence.torch.version);
}

/// The best-founded advice on which torch to install.
std::string torch_to_install(const Evidence& evidence) {
  if (evidence.build && !evidence.build->torch.empty() && evidence.build->torch != evidence.torch.version) {
    return fmt::format("Install torch {}, which it was built against", evidence.build->torch);
  }
  if (is_outside_declared(evidence)) {
    return "Install the torch that it declares: " +
           Installer().command(install_of_torch(evidence.declared_torch));
  }
  if (const VersionRanges suitable = suitable_torches(evidence.linkage); !suitable.empty())
    return "Install torch " + suitable.text();
  return "Install the release of it that was made for this torch";
}

Finding no_copy(const Situation& situation) {
  const auto binary = std::ranges::find_if(situation.blocking,
                                           [](const BinaryLinkage* one) { return !one->copies_for.empty(); });
  if (binary == situation.blocking.end()) return {};
  const Strings& versions = (*binary)->copies_for;
  const Evidence& evidence = situation.evidence;
  return Cause{.id = CauseId::torch_version,
               .summary = fmt::format("It has its libraries once for each of torch {}, and not for {}.",
                                      listed(versions, versions.size()), torch_name(evidence)),
               .evidence = {"The nearest is " + short_path((*binary)->path, evidence)},
               .fix = fmt::format("Install a release of it that knows this torch, or torch {}; or {}.",
                                  versions.back(), rebuild_here(evidence))};
}

}  // namespace

Finding torch_version(const Situation& situation) {
  if (Finding absent = no_copy(situation)) return absent;
  const std::vector<NeededSymbol> symbols = missing_symbols(situation, [](const MissingSymbol& symbol) {
    return symbol.owner == Owner::torch && (symbol.difference == SymbolDifference::none_similar ||
                                            symbol.difference == SymbolDifference::parameters);
  });
  if (symbols.empty()) return {};
  const Evidence& evidence = situation.evidence;
  const auto changed =
      std::ranges::count(symbols, SymbolDifference::parameters,
                         [](const NeededSymbol& wanted) { return wanted.symbol->difference; });
  const bool is_stable =
      std::ranges::all_of(symbols, [](const NeededSymbol& one) { return one.binary->stable_abi; });
  Cause cause{
      .id = CauseId::torch_version,
      .summary = fmt::format(
          "{}: {} lacks {} that it needs{}.",
          is_stable ? "It uses the stable ABI of a later torch" : "It was built against another torch",
          torch_name(evidence), counted(symbols.size(), "symbol"),
          changed == 0 ? "" : fmt::format(", and has {} of them with other parameters", changed)),
      .evidence = provenance(situation, *symbols.front().binary),
      .fix = fmt::format("{}; or {}.", torch_to_install(evidence), rebuild_here(evidence))};
  if (const Linkage& linkage = situation.linkage; !linkage.fitting_builds.empty()) {
    cause.evidence.push_back(fmt::format("Of {} on record, these have all that it takes from torch: {}",
                                         counted(linkage.known_builds, "torch build"),
                                         linkage.fitting_builds.text()));
  }
  append(cause.evidence, list_symbols(situation, symbols));
  return cause;
}

Finding warn_of_declared_torch(const Situation& situation) {
  const Evidence& evidence = situation.evidence;
  if (!situation.blocking.empty() || !is_outside_declared(evidence) || torch_layout(situation)) return {};
  return Cause{.id = CauseId::torch_version,
               .summary = fmt::format("The package declares torch{}, so an installer would replace {}.",
                                      evidence.declared_torch, torch_name(evidence)),
               .evidence = {"The package declares torch" + evidence.declared_torch},
               .fix = "Install it with --no-deps to keep this torch, or widen its requirement."};
}

}  // namespace matrix::rules
