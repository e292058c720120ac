#include "analysis/search/blame.hpp"

#include <algorithm>

#include "abi/built_for.hpp"
#include "abi/library_names.hpp"
#include "fixes/torch_needs.hpp"

namespace matrix {
namespace {

Direction direction_of(const Evidence& evidence) {
  const std::vector<VersionRanges::Range> ranges = suitable_torches(evidence.linkage).ranges;
  const std::string torch = minor_version(evidence.torch.version);
  const auto is_newer = [&](const auto& range) { return version_less(torch, minor_version(range.first)); };
  const auto is_older = [&](const auto& range) { return version_less(minor_version(range.last), torch); };
  if (ranges.empty()) return Direction::unknown;
  if (std::ranges::all_of(ranges, is_newer)) return Direction::newer;
  return std::ranges::all_of(ranges, is_older) ? Direction::older : Direction::unknown;
}

/// The other package of the set whose library lacks a symbol that this one needs; empty if there is none.
std::string lacking_member(const Evidence& evidence, const std::vector<SetWheel>& members) {
  for (const BinaryLinkage& binary : evidence.linkage.binaries) {
    for (const MissingSymbol& symbol : binary.missing) {
      const auto has_library = [&](const SetWheel& member) {
        return member.wheel.name != normal_name(evidence.package) &&
               std::ranges::any_of(member.facts.files,
                                   [&](const auto& file) { return file_name(file.first) == symbol.library; });
      };
      const auto owner =
          symbol.owner == Owner::other ? std::ranges::find_if(members, has_library) : members.end();
      if (owner != members.end()) return owner->wheel.name;
    }
  }
  return {};
}

std::string provider_of(const Cause& cause, const Evidence& evidence, const std::vector<SetWheel>& members) {
  const std::string package = normal_name(evidence.package);
  if (traits_of(cause.id).about_gpu || cause.id == CauseId::system_runtime ||
      cause.id == CauseId::python_abi || cause.id == CauseId::platform || cause.id == CauseId::missing_module)
    return {};
  if (cause.id == CauseId::numpy_abi) return "numpy";
  for (const Clash& clash : evidence.clashes) {
    const bool is_meant =
        cause.id == (clash.kind == Clash::Kind::shared_namespace ? CauseId::duplicate_registration
                                                                 : CauseId::cuda_libraries);
    if (is_meant) return required_name(required_name(clash.package) == package ? clash.other : clash.package);
  }
  const std::string member = traits_of(cause.id).cured_by_torch ? "" : lacking_member(evidence, members);
  return member.empty() ? "torch" : member;
}

/// Whether a binary lacks a part of the CUDA toolkit, which the torch of its own CUDA version would bring.
bool lacks_toolkit(const Evidence& evidence) {
  return std::ranges::any_of(evidence.linkage.binaries, [](const BinaryLinkage& binary) {
    return std::ranges::any_of(binary.missing_libraries, is_gpu_library);
  });
}

/// The import of a module that no package of the set has. One that is certain to be reached comes first, and
/// any other counts only if it lies outside a function and a common package has the module.
const ImportFault* absent_module(const Evidence& evidence) {
  const ImportFault* found = nullptr;
  if (!evidence.imports) return found;
  for (const ImportFault& fault : evidence.imports->faults) {
    if (fault.kind != ImportFault::Kind::absent_package) continue;
    if (fault.reach == ImportFault::Reach::certain) return &fault;
    if (found == nullptr && fault.reach == ImportFault::Reach::possible &&
        !requirement_for_module(fault.name).empty())
      found = &fault;
  }
  return found;
}

/// Whether the set has the package that used to bring this module, at a release that no longer does.
bool has_lost(const StartingSet& start, const std::string& module) {
  const std::string text = requirement_for_module(module);
  if (text.empty()) return false;
  const Requirement provider = Requirement::lenient(text);
  return start.versions.contains(provider.name) &&
         !provider.specifier.admits(start.versions.at(provider.name));
}

std::optional<std::pair<Severity, Cause>> worst_of(const Cell& cell, const Evidence& evidence,
                                                   const Request& request) {
  std::vector<Cause> causes = cell.also;
  if (cell.cause) causes.insert(causes.begin(), *cell.cause);
  if (request.any_gpu) std::erase_if(causes, [](const Cause& one) { return traits_of(one.id).about_gpu; });
  // ReleaseRules gives the limit that torch has on NumPy, which is better than one version to avoid.
  if (evidence.package == "torch")
    std::erase_if(causes, [](const Cause& one) { return one.id == CauseId::numpy_abi; });
  if (is_failure(cell.state) && !causes.empty()) return {{Severity::fails, causes.front()}};

  causes.insert(causes.end(), cell.warnings.begin(), cell.warnings.end());
  const bool is_named = request.named(required_name(cell.extension)) != nullptr;
  const Compatibility fit = cell.compatibility();
  for (const Cause& cause : causes) {
    if (is_named && cause.id == request.refused_warning) return {{Severity::fails, cause}};
  }
  for (const Cause& cause : causes) {
    // What a dependency may or may not need is no reason to give up a set.
    const bool is_doubt =
        traits_of(cause.id).doubtful_as_warning && (is_named || cause.id == CauseId::torch_layout);
    if (fit == Compatibility::doubtful && is_doubt) return {{Severity::last_resort, cause}};
    if (fit == Compatibility::needs_host_library && cause.id == CauseId::missing_library &&
        lacks_toolkit(evidence))
      return {{Severity::last_resort, cause}};
  }
  // A set that the user has may get the module in another way, unless its provider there has dropped it.
  const auto lacking = std::ranges::find(causes, CauseId::missing_module, &Cause::id);
  const ImportFault* absent = absent_module(evidence);
  if (lacking != causes.end() && absent != nullptr &&
      (!request.start || has_lost(*request.start, absent->name)))
    return {{Severity::mild, *lacking}};
  if (is_named && request.prefers_own_torch && direction_of(evidence) != Direction::unknown)
    return {{Severity::mild, {CauseId::torch_version, "It was built for another torch."}}};
  return std::nullopt;
}

}  // namespace

Blame blame_for(const Cause& cause, Severity severity, const Evidence& evidence,
                const std::vector<SetWheel>& members) {
  if (cause.between) return {cause.between->user, cause.between->provider, severity, cause};
  Blame blame{normal_name(evidence.package), provider_of(cause, evidence, members), severity, cause,
              direction_of(evidence)};
  if (blame.provider == blame.package) blame.provider.clear();
  if (blame.direction == Direction::unknown && severity == Severity::last_resort &&
      !evidence.linkage.later_torch.empty())
    blame.direction = Direction::newer;
  if (const ImportFault* fault = cause.id == CauseId::missing_module ? absent_module(evidence) : nullptr) {
    if (!fault->user.empty()) blame.package = fault->user;
    blame.undeclared = requirement_for_module(fault->name);
  }
  return blame;
}

std::optional<Blame> blame_of(const Cell& cell, const Evidence& evidence, const Request& request,
                              const std::vector<SetWheel>& members) {
  const auto worst = worst_of(cell, evidence, request);
  return worst ? std::optional(blame_for(worst->second, worst->first, evidence, members)) : std::nullopt;
}

}  // namespace matrix
