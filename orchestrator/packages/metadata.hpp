#pragma once

#include "packages/requirement.hpp"

namespace matrix {

/// What a package says of itself in METADATA or PKG-INFO.
struct Metadata {
  std::string name;
  std::string version;
  std::vector<Requirement> requirements;

  static Metadata parse(std::string_view text);

  /// Returns the package's requirement on torch for that platform, such as "==1.12.0". Empty if it sets no
  /// limit.
  std::string declared_torch(const Platform& platform) const;
  /// Whether the package requires a package whose normalized name matches the shell pattern. A requirement
  /// whose marker cannot be decided counts.
  bool needs(const std::string& pattern, const Platform& platform) const;
};

}  // namespace matrix
