#pragma once

#include "packages/version.hpp"
#include "text/text.hpp"

namespace matrix {

/// Some of the known versions of a package, as unbroken ranges: "2.1.0 to 2.2.2, 2.4.0".
struct VersionRanges {
  /// The oldest and the newest version of one range. Both belong to it.
  struct Range {
    std::string first;
    std::string last;
  };

  std::vector<Range> ranges;  ///< Oldest first.

  /// The ranges that the versions in `some` form among those in `all`, which is sorted oldest first.
  static VersionRanges among(const Strings& some, const Strings& all);

  bool empty() const { return ranges.empty(); }
  /// Whether a version lies in one of the ranges. Variants such as "+cpu" are ignored.
  bool has(const std::string& version) const;
  /// The versions that lie both in these ranges and in `other`.
  VersionRanges intersection(const VersionRanges& other) const;
  /// The ranges as people read them, and as evidence stores them.
  std::string text() const;
};

}  // namespace matrix
