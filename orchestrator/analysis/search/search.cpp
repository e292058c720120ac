#include "analysis/search/search.hpp"

#include <algorithm>

#include "analysis/search/composer.hpp"
#include "engine/workers.hpp"
#include "gpu/variants.hpp"

namespace matrix {
namespace {

/// After finding a set that needs a library of the host, this many more torches are tried for a set that does
/// not.
constexpr std::size_t further_torches = 6;

Offer offer_of(Shelf& shelf, std::size_t place) {
  const std::string& version = shelf.at(place)->version;
  return {version, shelf.pin(place), shelf.indexes(), {version, shelf.wheel(place)}};
}

}  // namespace

std::vector<Offer> Search::variants_of(const std::string& version, const Indexes& indexes) {
  std::vector<Offer> offers;
  for (const std::string& variant : variants_for(services_.machine())) {
    const std::optional<Indexes> there = stock_.with_variant(indexes, variant);
    if (!there) break;
    Shelf& all =
        stock_.shelf(Requirement::lenient("torch"), {.urls = {there->urls.front()}, .exclusive = true});
    std::size_t place = 0;
    while (all.at(place) != nullptr && version_less(version, public_version(all.at(place)->version))) ++place;
    if (all.at(place) == nullptr || public_version(all.at(place)->version) != version) continue;
    offers.push_back(offer_of(all, place));
    offers.back().indexes = *there;
  }
  return offers;
}

std::optional<Solution> Search::on_torch(const Wishes& wishes, const Offer& torch, Compatibility tolerated,
                                         std::vector<Rejection>& rejected) {
  const auto refuse = [&](const Cause& cause) {
    rejected.push_back({{"torch==" + torch.version}, cause});
    return std::nullopt;
  };
  if (const auto ban = bans.find({torch.version, ""}); ban != bans.end()) return refuse(ban->second);
  Picker picker(stock_, fitter_, torch, tolerated, bans);
  std::vector<Shelf*> extensions;
  for (const Requirement& wish : wishes.packages) {
    Shelf& shelf = stock_.shelf(wish, torch.indexes);
    if (!fitter_.is_extension(shelf)) continue;
    extensions.push_back(&shelf);
    if (picker.may_have(shelf)) continue;
    if (const auto& miss = picker.nearest_miss()) rejected.push_back(*miss);
    return std::nullopt;
  }
  if (const Fitting& own = fitter_.of_torch(torch); own.fit > tolerated) return refuse(own.cause);
  return Composer(services_, stock_, fitter_, picker, wishes, torch, tolerated, bans, rejected)
      .compose(extensions);
}

Outlook Search::newest(const Wishes& wishes, Compatibility tolerated, std::size_t torches) {
  Outlook outlook;
  if (wishes.kept) {
    outlook.solution = on_torch(wishes, *wishes.kept, tolerated, outlook.rejected);
    return outlook;
  }
  const MachineSpec& machine = services_.machine().stated;
  const bool has_gpu =
      tolerated < Compatibility::needs_other_gpu && !(machine.gpus.empty() && machine.driver.empty());
  Shelf& shelf = stock_.shelf(wishes.torch, wishes.indexes);
  for (torches_seen_ = 0;
       !outlook.solution && shelf.at(torches_seen_) != nullptr && (torches == 0 || torches_seen_ < torches);
       ++torches_seen_) {
    const Offer torch = offer_of(shelf, torches_seen_);
    const bool has_choice = has_gpu && local_version(torch.version).empty() && wishes.torch.url.empty();
    if (!has_choice || fitter_.of_torch(torch).fit != Compatibility::needs_other_gpu) {
      outlook.solution = on_torch(wishes, torch, tolerated, outlook.rejected);
      continue;
    }
    outlook.rejected.push_back({{"torch==" + torch.version}, fitter_.of_torch(torch).cause});
    for (const Offer& variant : variants_of(torch.version, wishes.indexes)) {
      if (!outlook.solution) outlook.solution = on_torch(wishes, variant, tolerated, outlook.rejected);
    }
  }
  return outlook;
}

Outlook Search::best(const Wishes& wishes) {
  // The first lookup in each release list mostly waits for the network, so all run at once.
  std::vector<Shelf*> shelves;
  shelves.reserve(wishes.packages.size() + 1);
  for (const Requirement& wish : wishes.packages)
    shelves.push_back(&stock_.shelf(wish, wishes.kept ? wishes.kept->indexes : wishes.indexes));
  if (!wishes.kept) shelves.push_back(&stock_.shelf(wishes.torch, wishes.indexes));
  for_each_index(shelves.size(), Capacity().connections, [&](std::size_t i) {
    if (shelves[i]->at(0) != nullptr && i < wishes.packages.size()) fitter_.is_extension(*shelves[i]);
  });

  if (wishes.any_gpu) return newest(wishes, Compatibility::needs_other_gpu);
  Outlook outlook = newest(wishes, std::min(wishes.tolerated, Compatibility::needs_host_library));
  if (outlook.solution && outlook.solution->fit == Compatibility::compatible) return outlook;
  if (!outlook.solution && wishes.tolerated < Compatibility::doubtful) return outlook;
  Outlook other = outlook.solution
                      ? newest(wishes, Compatibility::compatible, torches_seen_ + further_torches)
                      : newest(wishes, Compatibility::doubtful);
  return other.solution ? other : outlook;
}

}  // namespace matrix
