#include "analysis/search/index_client.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "engine/workers.hpp"

namespace matrix {

const std::string& IndexClient::ping_error(const Indexes& one, const std::string& name) {
  return ping_errors_.get(one.arguments(), [&]() -> std::string {
    try {
      resolver_.ping(name, one, python_);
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
  for (const std::string& url : wanted.urls) places.push_back({url, {.urls = {url}, .exclusive = true}});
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

std::optional<Indexes> IndexClient::with_variant(Indexes indexes, const std::string& variant, bool nightly) {
  if (variants_unreachable_ || indexes.no_index) return std::nullopt;
  const std::string url = variant_index(services_.tools, variant, nightly);
  if (const std::string& reason = ping_error({.urls = {url}, .exclusive = true}, "torch"); !reason.empty()) {
    variants_unreachable_ = true;
    unreachable_.push_back(fmt::format("PyTorch's index, {}, was left out: {}", mask_urls(url), reason));
    return std::nullopt;
  }
  indexes.urls.insert(indexes.urls.begin(), url);
  indexes.newest_wins = true;
  return indexes;
}

ReleaseList& IndexClient::releases(const Requirement& requirement, const Indexes& indexes) {
  const std::scoped_lock lock(mutex_);
  return release_lists_
      .try_emplace({requirement.text, indexes.arguments()}, resolver_, torches(), python_, requirement,
                   indexes)
      .first->second;
}

}  // namespace matrix
