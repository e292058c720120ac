#include "diagnose/rules/rules.hpp"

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
      .fix = fmt::format("{}.", relink)};
}

}  // namespace matrix::rules
