#pragma once

#include "packages/requirement.hpp"

namespace matrix {

/// What a package says of itself in METADATA or PKG-INFO.
struct Metadata {
  std::string name;
  std::string version;
  std::vector<Requirement> requirements;

  static Metadata parse(std::string_view text);

  /// What it asks of torch on that platform, such as "==1.12.0"; empty for nothing.
  std::string declared_torch(const Platform& platform) const;
  /// Whether it needs a package whose normal name matches the shell pattern, or may.
  bool needs(const std::string& pattern, const Platform& platform) const;
};

}  // namespace matrix
