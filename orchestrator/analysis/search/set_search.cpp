#include "analysis/search/set_search.hpp"

#include <algorithm>

#include "analysis/search/set_resolver.hpp"
#include "engine/workers.hpp"
#include "gpu/drivers.hpp"

namespace matrix {
namespace {

/// After finding a set that needs a library of the host, this many more torches are tried for a set that does
/// not.
constexpr std::size_t further_torches = 6;

Candidate candidate_of(ReleaseList& releases, std::size_t place) {
  const std::string& version = releases.at(place)->version;
  return {version, releases.pin(place), releases.indexes(), {version, releases.wheel(place)}};
}

}  // namespace

std::vector<Candidate> SetSearch::variants_of(const std::string& version, const Indexes& indexes) {
  std::vector<Candidate> candidates;
  for (const Indexes& there : client_.variants_for_machine(indexes, version)) {
    ReleaseList& all =
        client_.releases(Requirement::lenient("torch"), {.urls = {there.urls.front()}, .exclusive = true});
    std::size_t place = 0;
    while (all.at(place) != nullptr && version_less(version, public_version(all.at(place)->version))) ++place;
    if (all.at(place) == nullptr || public_version(all.at(place)->version) != version) continue;
    candidates.push_back(candidate_of(all, place));
    candidates.back().indexes = there;
  }
  return candidates;
}

std::optional<Solution> SetSearch::on_torch(const Request& request, Candidate torch, Compatibility tolerated,
                                            std::vector<Rejection>& rejected) {
  // The extensions for a nightly torch are nightlies too.
  torch.indexes.prereleases = torch.indexes.prereleases || is_prerelease(torch.version);
  const auto refuse = [&](const Cause& cause) {
    rejected.push_back({{"torch==" + torch.version}, cause});
    return std::nullopt;
  };
  if (const auto failure = known_failures.find({torch.version, ""}); failure != known_failures.end())
    return refuse(failure->second);
  ReleasePicker picker(client_, checker_, torch, tolerated, known_failures);
  std::vector<ReleaseList*> extensions;
  for (const Requirement& requested : request.packages) {
    ReleaseList& releases = client_.releases(requested, torch.indexes);
    if (!checker_.is_extension(releases)) continue;
    extensions.push_back(&releases);
    if (picker.may_have(releases)) continue;
    if (const auto& miss = picker.nearest_miss()) rejected.push_back(*miss);
    return std::nullopt;
  }
  if (const CandidateVerdict& own = checker_.of_torch(torch); own.fit > tolerated) return refuse(own.cause);
  return SetResolver(services_, client_, checker_, picker, request, torch, tolerated, known_failures,
                     rejected)
      .find_solution(extensions);
}

Resolution SetSearch::newest(const Request& request, Compatibility tolerated, std::size_t torches) {
  Resolution resolution;
  if (request.installed_torch) {
    resolution.solution = on_torch(request, *request.installed_torch, tolerated, resolution.rejected);
    return resolution;
  }
  const MachineSpec& machine = services_.machine().stated;
  const bool has_gpu =
      tolerated < Compatibility::needs_other_gpu && !(machine.gpus.empty() && machine.driver.empty());
  // No torch helps where the driver does not run the GPU, and the newest is enough to show that.
  if (has_gpu && !gpus_without_driver(machine).empty()) torches = 1;
  ReleaseList& releases = client_.releases(request.torch, request.indexes);
  for (torches_seen_ = 0; !resolution.solution && releases.at(torches_seen_) != nullptr &&
                          (torches == 0 || torches_seen_ < torches);
       ++torches_seen_) {
    const Candidate torch = candidate_of(releases, torches_seen_);
    const bool has_choice = has_gpu && local_version(torch.version).empty() && request.torch.url.empty();
    if (!has_choice || checker_.of_torch(torch).fit != Compatibility::needs_other_gpu) {
      resolution.solution = on_torch(request, torch, tolerated, resolution.rejected);
      continue;
    }
    resolution.rejected.push_back({{"torch==" + torch.version}, checker_.of_torch(torch).cause});
    for (const Candidate& variant : variants_of(torch.version, request.indexes)) {
      if (!resolution.solution)
        resolution.solution = on_torch(request, variant, tolerated, resolution.rejected);
    }
  }
  return resolution;
}

Resolution SetSearch::best(const Request& request) {
  // The first lookup in each release list mostly waits for the network, so all run at once.
  std::vector<ReleaseList*> release_lists;
  release_lists.reserve(request.packages.size() + 1);
  for (const Requirement& requested : request.packages)
    release_lists.push_back(&client_.releases(
        requested, request.installed_torch ? request.installed_torch->indexes : request.indexes));
  if (!request.installed_torch) release_lists.push_back(&client_.releases(request.torch, request.indexes));
  for_each_index(release_lists.size(), Capacity().connections, [&](std::size_t i) {
    if (release_lists[i]->at(0) != nullptr && i < request.packages.size())
      checker_.is_extension(*release_lists[i]);
  });

  if (request.any_gpu) return newest(request, Compatibility::needs_other_gpu);
  Resolution resolution = newest(request, std::min(request.tolerated, Compatibility::needs_host_library));
  if (resolution.solution && resolution.solution->fit == Compatibility::compatible) return resolution;
  if (!resolution.solution && request.tolerated < Compatibility::doubtful) return resolution;
  Resolution other = resolution.solution
                         ? newest(request, Compatibility::compatible, torches_seen_ + further_torches)
                         : newest(request, Compatibility::doubtful);
  return other.solution ? other : resolution;
}

}  // namespace matrix
