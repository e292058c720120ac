#include "abi/library_names.hpp"
#include "diagnose/rules/rules.hpp"

namespace matrix::rules {

Finding foreign_libtorch(const Situation& situation) {
  const Evidence& evidence = situation.evidence;
  const TorchFacts& torch = evidence.torch;
  Strings libraries = torch.libraries;
  for (const BinaryLinkage& binary : situation.linkage.binaries) {
    if (!torch.failure.empty() && !binary.other_torch.empty())
      libraries.push_back(binary.other_torch + "/libc10.so");
  }
  for (const std::string& folder : evidence.library_path) {
    Strings names;
    for (const std::string& path : libraries) {
      if (is_torch_library(file_name(path)) && path == folder + '/' + file_name(path) &&
          !is_inside(path, torch.folder))
        append_once(names, file_name(path));
    }
    // Distributions and conda keep torch's own libraries in the prefix.
    if (names.empty() || torch.folder.empty() || folder == evidence.python.prefix + "/lib") continue;
    Cause cause{.id = CauseId::torch_broken,
                .summary = fmt::format("{} gets the libraries of another torch, from {} on LD_LIBRARY_PATH.",
                                       torch_name(evidence), folder),
                .evidence = {fmt::format("From that folder it takes {}", listed(names))},
                .fix = fmt::format("Take {} off LD_LIBRARY_PATH.", folder)};
    if (!torch.failure.empty())
      cause.evidence.push_back("import torch fails: " + last_lines(trim(torch.failure), 1));
    return cause;
  }
  return {};
}

Finding torch_broken(const Situation& situation) {
  const Evidence& evidence = situation.evidence;
  if (evidence.torch.failure.empty()) return {};
  Cause cause{
      .id = CauseId::torch_broken,
      .summary = fmt::format("{} does not import by itself; no extension is to blame. {}",
                             torch_name(evidence), last_lines(trim(evidence.torch.failure), 1)),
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
  const std::vector<NeededSymbol> symbols =
      missing_symbols(situation, [](const MissingSymbol&) { return true; });
  if (!symbols.empty()) append(cause.evidence, list_symbols(situation, symbols));
  return cause;
}

}  // namespace matrix::rules
