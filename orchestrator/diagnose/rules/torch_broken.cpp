#include "diagnose/rules/rules.hpp"

namespace matrix::rules {

Finding torch_broken(const Situation& situation) {
  const Evidence& evidence = situation.evidence;
  if (evidence.torch.failure.empty()) return {};
  Cause cause{
      .id = "torch-broken",
      .summary = fmt::format("{} does not import by itself; no extension is to blame.", torch_name(evidence)),
      .evidence = lines(last_lines(evidence.torch.failure, 3)),
      .fix =
          "Install torch again with its dependencies, in a new environment, and with no other copy of its "
          "libraries on LD_LIBRARY_PATH."};
  for (const BinaryLinkage* binary : situation.blocking) {
    if (!binary->unreadable.empty()) cause.evidence.push_back(binary->unreadable);
    if (binary->missing_libraries.empty()) continue;
    cause.evidence.push_back(fmt::format("{} needs {}, which no search path leads to",
                                         short_path(binary->path, evidence),
                                         listed(binary->missing_libraries)));
  }
  const std::vector<Wanted> symbols = missing_symbols(situation, [](const MissingSymbol&) { return true; });
  if (!symbols.empty()) append(cause.evidence, list_symbols(situation, symbols));
  return cause;
}

}  // namespace matrix::rules
