#include "abi/library_names.hpp"
#include "diagnose/gpu_code.hpp"
#include "diagnose/rules/rules.hpp"

namespace matrix::rules {
namespace {

using Kind = Clash::Kind;

bool is_folder(const Clash& clash) { return clash.package.starts_with('/'); }

std::string fix_for(const Clash& clash, const Evidence& evidence) {
  if (is_folder(clash)) {
    return contains(evidence.library_path, clash.package)
               ? fmt::format("Take {} off LD_LIBRARY_PATH, so that torch finds its own CUDA libraries.",
                             clash.package)
               : fmt::format("Install the CUDA libraries that torch was built with, in place of those in {}.",
                             clash.package);
  }
  const std::string name = required_name(clash.package);
  if (clash.kind == Kind::shared_path || !clash.overwritten_package.empty()) {
    const std::string& kept = clash.kind == Kind::shared_path ? clash.other : clash.overwritten_package;
    return fmt::format("Remove {}, then install {} again: {} && {}", name, required_name(kept),
                       Installer().remove_command(name),
                       Installer().command({.requirements = {kept}, .reinstall = true, .no_deps = true}));
  }
  if (clash.kind == Kind::other_cuda) return fmt::format("Remove {}, unless another package needs it.", name);
  if (clash.wanted.empty()) return "Install the CUDA libraries that torch was built with.";
  return "Install the one that goes with this torch: " + Installer().command({{clash.wanted}});
}

std::string sentence_of(const Clash& clash, const Evidence& evidence) {
  switch (clash.kind) {
    case Kind::lacks_symbols:
      return fmt::format("The {} {} {} lacks {} that {} needs{}", clash.library,
                         is_folder(clash) ? "in" : "of", clash.package, counted(clash.items.size(), "symbol"),
                         clash.other,
                         clash.overwritten_package.empty()
                             ? ""
                             : fmt::format(", and it takes the path of {}'s", clash.overwritten_package));
    case Kind::absent:
      return fmt::format(
          "{} needs {}, and {}", torch_name(evidence), listed(clash.items, 3),
          clash.wanted.empty() ? "no package brings that" : "nothing is there of " + clash.wanted);
    case Kind::shared_path:
      return fmt::format("{} and {} both install {}, so the later one replaces the other's", clash.package,
                         clash.other, listed(clash.items, 2));
    case Kind::other_version:
      return fmt::format("{} is there, and {} requires {}", clash.package, torch_name(evidence),
                         clash.wanted);
    default:
      return fmt::format("{} is for CUDA {}, and {} for CUDA {}", clash.package, join(clash.items, ""),
                         torch_name(evidence), evidence.torch.cuda);
  }
}

/// The first clash of these kinds gives the summary and the fix, and the rest follow as evidence.
Finding of_clashes(const Evidence& evidence, std::initializer_list<Kind> kinds) {
  Finding cause;
  for (const Kind kind : kinds) {
    for (const Clash& clash : evidence.clashes) {
      if (clash.kind != kind || (kind == Kind::shared_path && clash.library.empty())) continue;
      const std::string sentence = sentence_of(clash, evidence);
      if (!cause)
        cause = {.id = CauseId::cuda_libraries, .summary = sentence + '.', .fix = fix_for(clash, evidence)};
      cause->evidence.push_back(
          kind == Kind::lacks_symbols ? fmt::format("{}: {}", sentence, listed(clash.items, 3)) : sentence);
    }
  }
  return cause;
}

}  // namespace

bool wants_newer_cuda_library(const MissingSymbol& symbol) {
  return symbol.owner == Owner::other && symbol.difference == SymbolDifference::none_similar &&
         is_gpu_library(symbol.library);
}

Finding cuda_libraries(const Situation& situation) {
  const Evidence& evidence = situation.evidence;
  if (Finding broken = of_clashes(evidence, {Kind::lacks_symbols, Kind::absent})) {
    if (const Finding rest = of_clashes(evidence, {Kind::shared_path, Kind::other_version, Kind::other_cuda}))
      append(broken->evidence, rest->evidence);
    return broken;
  }
  const std::vector<NeededSymbol> symbols = missing_symbols(situation, wants_newer_cuda_library);
  if (symbols.empty()) return {};
  const std::string& library = symbols.front().symbol->library;
  return Cause{
      .id = CauseId::cuda_libraries,
      .summary = fmt::format("It needs a newer {} than the one beside {}.", library, torch_name(evidence)),
      .evidence = list_symbols(situation, symbols),
      .fix = fmt::format("Install a build of torch for the CUDA that it was built with; or {}.",
                         rebuild_here(evidence))};
}

Finding warn_of_cuda_libraries(const Situation& situation) {
  const Evidence& evidence = situation.evidence;
  if (Finding mixed = of_clashes(evidence, {Kind::shared_path, Kind::other_version, Kind::other_cuda}))
    return mixed;
  const std::string cuda = torch_build(situation).cuda;
  for (const BinaryLinkage* binary : situation.working) {
    const std::string& own = binary->traits.cuda;
    if (!binary->uses_torch || own.empty() || cuda.empty() || (cuda + '.').starts_with(own + '.')) continue;
    return Cause{
        .id = CauseId::cuda_libraries,
        .summary =
            fmt::format("It is built for CUDA {}, and {} for CUDA {}: two runtimes would share one process.",
                        own, torch_name(evidence), cuda),
        .evidence = {fmt::format("{} needs the runtime of CUDA {}", short_path(binary->path, evidence), own)},
        .fix = fmt::format("Install its build for CUDA {}, or a build of torch for CUDA {}.", cuda, own)};
  }
  return {};
}

}  // namespace matrix::rules
