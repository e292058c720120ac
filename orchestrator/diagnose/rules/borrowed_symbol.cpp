#include "abi/library.hpp"
#include "diagnose/rules/rules.hpp"
#include "packages/version.hpp"

namespace matrix::rules {
namespace {

constexpr std::string_view relink =
    "Link it with libstdc++ before torch's libraries, or with a toolchain that brings its own copy of newer "
    "symbols, as manylinux's does";

}  // namespace

Finding borrowed_symbol(const Situation& situation) {
  const std::vector<NeededSymbol> symbols = missing_symbols(situation, [&](const MissingSymbol& symbol) {
    return symbol.owner == Owner::runtime && !shows_stdlib(symbol, situation.linkage.torch);
  });
  if (symbols.empty()) return {};
  Cause cause{
      .id = CauseId::borrowed_symbol,
      .summary = fmt::format("It needs {} of the C++ runtime that neither {} nor this libstdc++ exports.",
                             counted(symbols.size(), "symbol"), torch_name(situation.evidence)),
      .evidence = provenance(situation, *symbols.front().binary),
      .fix = fmt::format(
          "Use the torch that it was built against, or a newer libstdc++. To mend the binary: {}.",
          rebuild_here(situation.evidence))};
  cause.evidence.emplace_back(
      "They carry no version, so the linker did not find them in libstdc++ but in the torch of the build");
  append(cause.evidence, list_symbols(situation, symbols));
  return cause;
}

Finding borrowed_symbol_of_machine(const Situation& situation) {
  const Evidence& evidence = situation.evidence;
  const std::string& stated = evidence.machine.glibcxx;
  if (stated.empty() || situation.linkage.has_own_libstdcxx || evidence.binds_lazily) return {};
  Cause cause{.id = CauseId::borrowed_symbol};
  std::string needed;
  for (const BinaryLinkage* binary : binaries_for_machine(situation)) {
    for (const BorrowedSymbol& symbol : binary->borrowed) {
      const std::string since = version_in("GLIBCXX_", symbol.since);
      if (since.empty() || !version_less(stated, since)) continue;
      keep_newest(needed, since);
      cause.evidence.push_back(fmt::format("{} wants {} without a version, which libstdc++ has from {}",
                                           short_path(binary->path, evidence), readable(symbol.name),
                                           symbol.since));
    }
  }
  if (needed.empty()) return {};
  cause.summary =
      fmt::format("It needs {} of the C++ runtime that neither {} nor a libstdc++ with GLIBCXX_{} exports.",
                  counted(cause.evidence.size(), "symbol"), torch_name(evidence), stated);
  cause.fix = fmt::format(
      "Use the torch that it was built against, or a libstdc++ with GLIBCXX_{}. To mend the "
      "binary: {}.",
      needed, rebuild_here(evidence));
  return cause;
}

Finding warn_of_borrowed_symbols(const Situation& situation) {
  Strings facts;
  for (const BinaryLinkage* binary : situation.working) {
    for (const BorrowedSymbol& symbol : binary->borrowed) {
      facts.push_back(
          fmt::format("{} wants {} without a version: {}", short_path(binary->path, situation.evidence),
                      readable(symbol.name),
                      symbol.since.empty()
                          ? fmt::format("only torch's {} has it", symbol.library)
                          : fmt::format("this torch lacks it, and libstdc++ has it from {}", symbol.since)));
    }
  }
  if (facts.empty()) return {};
  return Cause{
      .id = CauseId::borrowed_symbol,
      .summary = fmt::format("It borrows {} of the C++ runtime, and will not load where both torch and an "
                             "older libstdc++ lack {}.",
                             counted(facts.size(), "symbol"), facts.size() == 1 ? "it" : "one"),
      .evidence = facts,
      // A user who examines an environment is seldom the author of the binary.
      .fix = situation.evidence.depth == Depth::imported ? "It loads here, so nothing needs to be done."
                                                         : fmt::format("{}.", relink)};
}

}  // namespace matrix::rules
