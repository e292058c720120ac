#include "diagnose/rules/rules.hpp"
#include "mangling/symbol.hpp"

namespace matrix::rules {

Finding cxx11_abi(const Situation& situation) {
  const BinaryTraits& torch = situation.linkage.torch;
  const std::vector<NeededSymbol> symbols = missing_symbols(
      situation, [&](const MissingSymbol& symbol) { return shows_string_abi(symbol, torch); });
  if (symbols.empty()) return {};
  const auto of_torch =
      std::ranges::find(symbols, Owner::torch, [](const NeededSymbol& one) { return one.symbol->owner; });
  const auto& [binary, symbol] = of_torch == symbols.end() ? symbols.front() : *of_torch;
  // A function that only returns a string shows the new ABI in its name, and nothing of the old.
  const int has = abi_of(symbol->name) == CxxAbi::new_string ? 1 : 0;
  const bool is_torch = symbol->owner == Owner::torch;
  Cause cause{.id = CauseId::cxx11_abi,
              .summary = fmt::format("{} was compiled with _GLIBCXX_USE_CXX11_ABI={}, and {} with {}.",
                                     short_path(binary->path, situation.evidence), has,
                                     is_torch ? torch_name(situation.evidence) : symbol->library, 1 - has),
              .evidence = provenance(situation, *binary)};
  append(cause.evidence, list_symbols(situation, symbols));
  if (is_torch) {
    cause.fix = fmt::format(
        "Rebuild it with -D_GLIBCXX_USE_CXX11_ABI={} against this torch's headers, or install {}.", 1 - has,
        has == 1 ? "a torch with the new ABI (official wheels from 2.7, or conda-forge's)"
                 : "a torch with the old ABI (the default wheels through 2.6)");
  } else {
    cause.fix = fmt::format("Compile both {} and {} with -D_GLIBCXX_USE_CXX11_ABI={}{}.",
                            file_name(binary->path), symbol->library, torch.abi == CxxAbi::old_string ? 0 : 1,
                            torch.abi == CxxAbi::unknown ? "" : ", as this torch was");
  }
  return cause;
}

}  // namespace matrix::rules
