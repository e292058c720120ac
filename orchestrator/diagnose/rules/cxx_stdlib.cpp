#include "diagnose/rules/rules.hpp"
#include "mangling/symbol.hpp"

namespace matrix::rules {

Finding cxx_stdlib(const Situation& situation) {
  const std::vector<NeededSymbol> symbols = missing_symbols(
      situation, [&](const MissingSymbol& symbol) { return shows_stdlib(symbol, situation.linkage.torch); });
  if (symbols.empty()) return {};
  const auto& [binary, symbol] = symbols.front();
  const bool libcxx = abi_of(symbol->name) == CxxAbi::libcxx;
  const bool is_torch = symbol->owner == Owner::torch || symbol->owner == Owner::runtime;
  Cause cause{
      .id = CauseId::cxx_stdlib,
      .summary = fmt::format("{} was compiled against {}, and {} against {}.",
                             short_path(binary->path, situation.evidence), libcxx ? "libc++" : "libstdc++",
                             is_torch ? torch_name(situation.evidence) : symbol->library,
                             libcxx ? "libstdc++" : "libc++"),
      .evidence = provenance(situation, *binary),
      .fix = situation.linkage.torch.abi == CxxAbi::libcxx
                 ? "Rebuild all of it with clang++ -stdlib=libc++, as this torch was built."
                 : "Rebuild all of it with g++, or with clang++ -stdlib=libstdc++."};
  append(cause.evidence, list_symbols(situation, symbols));
  return cause;
}

}  // namespace matrix::rules
