#include "analysis/search/starting_set.hpp"

#include <algorithm>

#include "engine/workers.hpp"

namespace matrix {
namespace {

std::string exactly(const Package& release) { return release.name + "===" + release.version; }

/// The names of the releases that the indexes lack.
std::set<std::string> unlisted(const Packages& releases, IndexClient& client, const Indexes& indexes) {
  constexpr std::size_t batch_size = 16;
  const auto are_listed = [&](std::size_t first, std::size_t count) {
    SetQuery query{.indexes = indexes, .options = {"--no-deps"}};
    for (std::size_t i = first; i < std::min(first + count, releases.size()); ++i)
      query.requirements.push_back(exactly(releases[i]));
    try {
      client.solve(query);
      return true;
    } catch (const NotPublished&) {
      return false;
    }
  };
  if (releases.empty() || are_listed(0, releases.size())) return {};
  // uv names one absent release at a time, so batches keep the cost linear.
  std::vector<char> absent(releases.size());
  for_each_index((releases.size() + batch_size - 1) / batch_size, Capacity().connections,
                 [&](std::size_t batch) {
                   const std::size_t first = batch * batch_size;
                   if (are_listed(first, batch_size)) return;
                   for (std::size_t i = first; i < std::min(first + batch_size, releases.size()); ++i)
                     absent[i] = static_cast<char>(!are_listed(i, 1));
                 });
  std::set<std::string> names;
  for (std::size_t i = 0; i < releases.size(); ++i) {
    if (absent[i] != 0) names.insert(releases[i].name);
  }
  return names;
}

/// The binary packages that this torch brings, such as CUDA's libraries. Pure ones may be the user's too.
Strings brought_by(const Package& torch, const Versions& versions, IndexClient& client,
                   const Indexes& indexes) {
  Strings names;
  try {
    for (const Package& one :
         client.solve({.requirements = {exactly(torch)}, .indexes = indexes, .preferred = versions})) {
      if (one.name != "torch" && !is_pure(one) && versions.contains(one.name)) names.push_back(one.name);
    }
  } catch (const NotPublished&) {
    return {};
  }
  return names;
}

}  // namespace

void start_from(const Packages& had, IndexClient& client, Request& request) {
  StartingSet& start = request.start.emplace();
  Packages listed;
  for (const Package& one : had) {
    start.versions[one.name] = one.version;
    if (!one.direct) listed.push_back(one);
  }
  const Package* torch = find_package(had, "torch");
  const std::string variant = torch == nullptr ? "" : variant_of(torch->version);
  if (!variant.empty() && !client.newest(exactly(*torch), request.indexes))
    request.indexes = client.with_variant(request.indexes, variant, contains(torch->version, ".dev"))
                          .value_or(request.indexes);

  const std::set<std::string> absent = unlisted(listed, client, request.indexes);
  const bool has_torch = torch != nullptr && !torch->direct && !absent.contains("torch");
  start.has_listed_torch = has_torch;
  if (has_torch) start.of_torch = brought_by(*torch, start.versions, client, request.indexes);
  // An upgrade stays with the variant, unless the request names another.
  if (has_torch && local_version(request.torch().specifier.pinned()).empty()) request.variant = variant;
  const std::set<std::string> moving = request.priorities().asked_for;
  for (const Package& one : had) {
    if (moving.contains(one.name) || contains(start.of_torch, one.name)) continue;
    if (!one.direct && !absent.contains(one.name)) {
      if (one.name != "torch") start.requirements.push_back(one.name);
    } else if (!one.url.text().empty()) {
      start.requirements.push_back(one.name + " @ " + one.url.text());
    } else if (one.name != "torch") {
      start.left_out.push_back(one.name);
    }
  }
}

}  // namespace matrix
