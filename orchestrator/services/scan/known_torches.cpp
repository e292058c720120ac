#include "services/scan/known_torches.hpp"

#include <algorithm>

#include "abi/built_for.hpp"
#include "torchdb/database.hpp"

namespace matrix {
namespace {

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
  if (lacks) find_fitting_builds(linked, releases, records.torches());
  return std::move(linked.evidence);
}

}  // namespace matrix
