#include "packages/version_ranges.hpp"

#include <algorithm>

namespace matrix {
namespace {

bool is_earlier_release(const std::string& left, const std::string& right) {
  return version_less(public_version(left), public_version(right));
}

}  // namespace

VersionRanges VersionRanges::among(const Strings& some, const Strings& all) {
  VersionRanges found;
  for (std::size_t first = 0, end = 0; first < all.size(); first = end + 1) {
    for (end = first; end < all.size() && contains(some, all[end]);) ++end;
    if (end > first) found.ranges.push_back({all[first], all[end - 1]});
  }
  return found;
}

bool VersionRanges::has(const std::string& version) const {
  return std::ranges::any_of(ranges, [&](const Range& range) {
    return !is_earlier_release(version, range.first) && !is_earlier_release(range.last, version);
  });
}

VersionRanges VersionRanges::intersection(const VersionRanges& other) const {
  VersionRanges both;
  for (const Range& left : ranges) {
    for (const Range& right : other.ranges) {
      Range shared{std::max(left.first, right.first, is_earlier_release),
                   std::min(left.last, right.last, is_earlier_release)};
      if (!is_earlier_release(shared.last, shared.first)) both.ranges.push_back(std::move(shared));
    }
  }
  return both;
}

std::string VersionRanges::text() const {
  Strings parts;
  for (const Range& range : ranges)
    parts.push_back(range.first == range.last ? range.first : range.first + " to " + range.last);
  return join(parts, ", ");
}

}  // namespace matrix
