#include "diagnose/rules/rules.hpp"

namespace matrix::rules {

Finding own_symbol(const Situation& situation) {
  const std::vector<NeededSymbol> symbols = missing_symbols(situation, [](const MissingSymbol& symbol) {
    return symbol.owner == Owner::own && symbol.difference != SymbolDifference::string_abi &&
           symbol.difference != SymbolDifference::stdlib;
  });
  if (symbols.empty()) return {};
  const auto& [binary, symbol] = symbols.front();
  std::string fix = "Add the source file or library that defines it to the link";
  if (symbol->difference == SymbolDifference::unlinked) {
    fix = fmt::format("Link {} against {}", file_name(binary->path), symbol->library);
  } else if (symbol->difference != SymbolDifference::none_similar) {
    fix = "Make the declaration and the definition agree, and rebuild from a clean tree";
  }
  return Cause{
      .id = CauseId::own_symbol,
      .summary = fmt::format("{} lacks {} of its own; no other torch will help.",
                             short_path(binary->path, situation.evidence), counted(symbols.size(), "symbol")),
      .evidence = list_symbols(situation, symbols),
      .fix = fix + ". Linking with -Wl,--no-undefined lists such symbols at build time."};
}

}  // namespace matrix::rules
