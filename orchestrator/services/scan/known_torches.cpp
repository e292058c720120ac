#include "services/scan/known_torches.hpp"

#include <algorithm>

#include "abi/built_for.hpp"
#include "torchdb/database.hpp"

namespace matrix {
namespace {

bool has_all(const PackageFacts& build, const std::vector<ImportKeys>& imports) {
  return std::ranges::all_of(imports, [&](const ImportKeys& import) {
    return std::ranges::any_of(build.files,
                               [&](const auto& file) { return file.second.library.object.defines(import); });
  });
}

/// A version fits if any build of it does, whichever Python that is for.
void name_fitting_builds(Linked& linked, const TorchReleases& releases, Records& records) {
  std::vector<ImportKeys> imports;
  for (const TorchUse& use : linked.uses)
    imports.insert(imports.end(), use.imports.begin(), use.imports.end());
  Strings fitting = versions_of(releases_with(imports, releases));
  // What fits no release is from another line of builds, whose ranges the releases would only break up.
  Strings all = fitting.empty() ? Strings() : versions_of(releases);
  for (const PackageFacts& build : records.torches()) {
    append_once(all, build.metadata.version);
    if (has_all(build, imports)) fitting.push_back(build.metadata.version);
  }
  std::ranges::sort(all, version_less);
  linked.evidence.linkage.known_builds = all.size();
  linked.evidence.linkage.fitting_builds = version_ranges(fitting, all);
}

bool is_recorded(const TorchFacts& torch) {
  return std::ranges::count(TorchDb::standard().summaries(), torch.commit, &TorchSummary::commit) > 0;
}

}  // namespace

void unpack_known_torches(const TorchFacts& torch, const std::string& cpu) {
  if (is_recorded(torch)) TorchDb::standard().releases(cpu);
}

Evidence among_known_torches(Linked linked, Records& records) {
  const Evidence& evidence = linked.evidence;
  if (linked.uses.empty() || !evidence.torch.failure.empty()) return std::move(linked.evidence);
  const TorchDb& database = TorchDb::standard();
  bool lacks = false;
  // Unpacking the database takes a moment, which a binary with nothing to compare does not pay.
  bool compares = is_recorded(evidence.torch);
  for (const TorchUse& use : linked.uses) {
    const BinaryLinkage& binary = evidence.linkage.binaries[use.binary];
    lacks = lacks || std::ranges::count(binary.missing, Owner::torch, &MissingSymbol::owner) > 0;
    compares = compares || binary.stable_abi || !use.imprints.landmarks.empty();
  }
  if (!lacks && !compares) return std::move(linked.evidence);
  const TorchReleases releases = database.releases(replace_all(evidence.linkage.torch.machine, "-", "_"));
  compare_with_releases(linked, releases);
  if (lacks) name_fitting_builds(linked, releases, records);
  return std::move(linked.evidence);
}

}  // namespace matrix
