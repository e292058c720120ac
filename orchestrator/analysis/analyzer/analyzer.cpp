#include "analysis/analyzer/analyzer.hpp"

#include <algorithm>

#include "abi/built_for.hpp"
#include "abi/library_names.hpp"
#include "engine/workers.hpp"
#include "services/scan/files.hpp"
#include "services/scan/installed.hpp"

namespace matrix {

Analyzer::Analyzer(const Toolbox& tools, const Listener& listener, const ImportRequest& request)
    : cache_(tools.cache), wheels_(tools.cache, tools.network, listener), records_(tools.cache) {
  memory_.keep_records(records_, cache_.root());
  imports_.ask_for(request);
}

Analysis Analyzer::analyze(const PackageSet& set, const PackageFacts& package, const Machine& machine,
                           Evidence probed, StringMap moved, std::set<std::string>* asked) {
  DiskSource disk(memory_, std::move(moved));
  // In a sound environment, comparing the CUDA libraries would only cost time.
  if (!set.torch.failure.empty() || !probed.failed_loads.empty() || package.metadata.name == "torch")
    probed.clashes = installed_cuda_clashes(set, machine, disk);
  imports_.add_raised(probed, [&](const std::string& path) { return disk.locate(path); });
  LinkResult linked = link(set, package, machine, disk, std::move(probed));
  const auto lacks_function = [](const BinaryLinkage& binary) {
    return !binary.missing.empty() && std::ranges::all_of(binary.missing, &MissingSymbol::lazy);
  };
  linked.evidence.binds_lazily =
      set.torch.failure.empty() && std::ranges::any_of(linked.evidence.linkage.binaries, lacks_function) &&
      std::ranges::any_of(package.roots,
                          [&](const std::string& root) { return has_lazy_binding(disk.locate(root)); });
  if (asked != nullptr) *asked = disk.asked();
  return conclude(std::move(linked), records_);
}

std::vector<Analysis> Analyzer::analyze(std::vector<LinkResult> packages, int threads) const {
  // A new `WheelRecords` lists the torches that have been read up to now.
  WheelRecords records(cache_);
  std::vector<Analysis> results(packages.size());
  for_each_index(packages.size(), threads,
                 [&](std::size_t i) { results[i] = conclude(std::move(packages[i]), records); });
  return results;
}

std::future<void> Analyzer::read_ahead(const TorchFacts& torch, const Machine& machine) {
  return std::async(std::launch::async, [this, torch, cpu = machine.cpu] {
    for (const std::string& path : torch.libraries) {
      if (is_torch_library(file_name(path))) memory_.read(path);
    }
    if (torches_.has_commit(torch.commit)) torches_.releases(cpu);
  });
}

Analysis Analyzer::conclude(LinkResult linked, WheelRecords& records) const {
  const Evidence& evidence = linked.evidence;
  bool lacks_symbols = false;
  // Unpacking the database takes a moment, which a binary with nothing to compare does not pay.
  bool can_compare = false;
  for (const TorchUse& use : linked.uses) {
    const BinaryLinkage& binary = evidence.linkage.binaries[use.binary];
    lacks_symbols =
        lacks_symbols || std::ranges::count(binary.missing, Owner::torch, &MissingSymbol::owner) > 0;
    can_compare = can_compare || binary.stable_abi || !use.fingerprint.landmarks.empty() ||
                  torches_.has_commit(evidence.torch.commit) || !unrecorded_.empty();
  }
  if (evidence.torch.failure.empty() && (lacks_symbols || can_compare)) {
    const TorchReleases releases = torches_.releases(replace_all(evidence.linkage.torch.machine, "-", "_"));
    compare_with_releases(linked, releases, unrecorded_);
    // A cell that was run is kept, and must not change with the torches that other commands have read since.
    static const std::vector<PackageFacts> no_others;
    if (lacks_symbols)
      find_fitting_builds(linked, releases, evidence.depth == Depth::linked ? records.torches() : no_others);
  }
  Verdict verdict = judge(evidence);
  return {std::move(linked.evidence), std::move(verdict)};
}

}  // namespace matrix
