#include "abi/torch_release.hpp"

#include <fmt/format.h>

namespace matrix {

Strings versions_of(const TorchReleases& releases) {
  Strings versions;
  for (const TorchRelease* release : releases) append_once(versions, release->summary->version);
  return versions;
}

std::string version_ranges(const Strings& some, const Strings& all) {
  Strings ranges;
  for (std::size_t first = 0, end = 0; first < all.size(); first = end + 1) {
    for (end = first; end < all.size() && contains(some, all[end]);) ++end;
    if (end == first) continue;
    ranges.push_back(end == first + 1 ? all[first] : fmt::format("{} to {}", all[first], all[end - 1]));
  }
  return join(ranges, ", ");
}

}  // namespace matrix
