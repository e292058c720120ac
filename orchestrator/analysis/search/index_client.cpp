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
    leave_out(place.empty() ? "the default index" : mask_urls(place), reason);
    std::erase(left.urls, place);
    std::erase(left.find_links, place);
    if (one.exclusive) continue;
    left.no_index = left.urls.empty();
    left.default_url = left.urls.empty() ? "" : left.urls.back();
    if (!left.urls.empty()) left.urls.pop_back();
  }
  return left.no_index && left.find_links.empty() ? std::nullopt : std::optional(left);
}

Strings IndexClient::unreachable() const {
  const std::scoped_lock lock(mutex_);
  return unreachable_;
}

void IndexClient::leave_out(const std::string& index, const std::string& reason) {
  const std::scoped_lock lock(mutex_);
  append_once(unreachable_, fmt::format("{} was left out: {}", index, reason));
}

void IndexClient::leave_out_variants(const std::string& reason) {
  variants_unreachable_ = true;
  leave_out(fmt::format("PyTorch's index, {},", mask_urls(variant_index(services_.tools, ""))), reason);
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
  Strings variants;
  std::string wanted = "torch==" + public_version(version);
  while (const std::optional<Package> build = newest(wanted, all)) {
    variants.push_back(variant_of(build->version));
    wanted += ",!=" + build->version;
  }
  return variants;
}

bool IndexClient::lists_torch(const Indexes& index) {
  return lists_torch_.get(
      index.arguments(), [&] { return resolver_.checker().lists("torch", index, python_.facts.executable); });
}

Strings IndexClient::variants_for_machine(const Indexes& indexes, const std::string& version) {
  Strings found;
  if (variants_unreachable_ || indexes.no_index) return found;
  try {
    for (const std::string& variant : variants_for(services_.machine(), listed_variants(version))) {
      if (lists_torch(only_index(variant_index(services_.tools, variant)))) found.push_back(variant);
    }
    // An index that is blocked looks like one that has none of these variants.
    if (found.empty()) with_variant(indexes, "cpu");
  } catch (const InfrastructureError& trouble) {
    leave_out_variants(trouble.what());
  }
  return found;
}

std::optional<Package> IndexClient::newest_of_variant(const std::string& requirement,
                                                      const std::string& variant) {
  return newest(requirement, only_index(variant_index(services_.tools, variant)));
}

Packages IndexClient::solve(const SetQuery& query) {
  Packages packages = resolver_.solve(query, python_);
  for (Package& package : packages) package.url = resolver_.authorize(package.url, query.indexes);
  return packages;
}

std::optional<Package> IndexClient::newest(const std::string& requirement, const Indexes& indexes,
                                           Strings options) {
  options.emplace_back("--no-deps");
  try {
    const Packages found =
        solve({.requirements = {requirement}, .indexes = indexes, .options = std::move(options)});
    return found.empty() ? std::nullopt : std::optional(found.front());
  } catch (const NotPublished&) {
    return std::nullopt;
  }
}

}  // namespace matrix
