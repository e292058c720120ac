#include "analysis/search/index_client.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "engine/workers.hpp"
#include "gpu/variants.hpp"

namespace matrix {
namespace {

Indexes only_index(const std::string& url) { return {.urls = {url}, .exclusive = true}; }

Indexes with_first(Indexes indexes, const std::string& url) {
  indexes.urls.insert(indexes.urls.begin(), url);
  indexes.newest_wins = true;
  return indexes;
}

}  // namespace

const std::string& IndexClient::ping_error(const Indexes& one, const std::string& name) {
  return ping_errors_.get(one.arguments(), [&]() -> std::string {
    try {
      resolver_.checker().require_answer(name, one, python_.facts.executable);
      return "";
    } catch (const InfrastructureError& trouble) {
      return trouble.what();
    }
  });
}

std::optional<Indexes> IndexClient::reachable(const Indexes& wanted, const std::string& name,
                                              bool asks_default) {
  if (wanted.arguments().empty() && !asks_default) return wanted;
  std::vector<std::pair<std::string, Indexes>> places;
  for (const std::string& url : wanted.urls) places.push_back({url, only_index(url)});
  for (const std::string& link : wanted.find_links)
    places.push_back({link, {.find_links = {link}, .exclusive = true, .links_only = true}});
  if (!wanted.no_index) places.push_back({wanted.default_url, {.default_url = wanted.default_url}});
  for_each_index(places.size(), Capacity().connections,
                 [&](std::size_t i) { ping_error(places[i].second, name); });

  Indexes left = wanted;
  left.newest_wins = true;
  for (const auto& [place, one] : places) {
    const std::string& reason = ping_error(one, name);
    if (reason.empty()) continue;
    append_once(unreachable_, fmt::format("{} was left out: {}",
                                          place.empty() ? "the default index" : mask_urls(place), reason));
    std::erase(left.urls, place);
    std::erase(left.find_links, place);
    if (one.exclusive) continue;
    left.no_index = left.urls.empty();
    left.default_url = left.urls.empty() ? "" : left.urls.back();
    if (!left.urls.empty()) left.urls.pop_back();
  }
  return left.no_index && left.find_links.empty() ? std::nullopt : std::optional(left);
}

void IndexClient::leave_out_variants(const std::string& reason) {
  variants_unreachable_ = true;
  unreachable_.push_back(fmt::format("PyTorch's index, {}, was left out: {}",
                                     mask_urls(variant_index(services_.tools, "")), reason));
}

std::optional<Indexes> IndexClient::with_variant(Indexes indexes, const std::string& variant, bool nightly) {
  if (variants_unreachable_ || indexes.no_index) return std::nullopt;
  const std::string url =
      variant_index(services_.tools, variant, nightly ? Channel::nightly : Channel::release);
  const std::string& reason = ping_error(only_index(url), "torch");
  if (reason.empty()) return with_first(std::move(indexes), url);
  leave_out_variants(reason);
  return std::nullopt;
}

Strings IndexClient::listed_variants(const std::string& version) {
  const Indexes all = only_index(variant_index(services_.tools, ""));
  // A mirror need not have that page.
  if (!lists_torch(all)) return {};
  ReleaseList& builds = releases(Requirement::lenient("torch==" + version), all);
  Strings variants;
  for (std::size_t place = 0; builds.at(place) != nullptr; ++place)
    variants.push_back(variant_of(builds.at(place)->version));
  return variants;
}

bool IndexClient::lists_torch(const Indexes& index) {
  return lists_torch_.get(
      index.arguments(), [&] { return resolver_.checker().lists("torch", index, python_.facts.executable); });
}

std::vector<Indexes> IndexClient::variants_for_machine(const Indexes& indexes, const std::string& version) {
  std::vector<Indexes> found;
  if (variants_unreachable_ || indexes.no_index) return found;
  try {
    for (const std::string& variant : variants_for(services_.machine(), listed_variants(version))) {
      const std::string url = variant_index(services_.tools, variant);
      if (lists_torch(only_index(url))) found.push_back(with_first(indexes, url));
    }
    // An index that is blocked looks like one that has none of these variants.
    if (found.empty()) with_variant(indexes, "cpu");
  } catch (const InfrastructureError& trouble) {
    leave_out_variants(trouble.what());
  }
  return found;
}

ReleaseList& IndexClient::releases(const Requirement& requirement, const Indexes& indexes) {
  const std::scoped_lock lock(mutex_);
  return release_lists_
      .try_emplace({requirement.text, indexes.arguments(), indexes.prereleases}, resolver_, torches(),
                   python_, requirement, indexes)
      .first->second;
}

}  // namespace matrix
