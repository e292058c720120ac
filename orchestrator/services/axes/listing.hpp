#pragma once

#include <optional>

#include "services/pythons/pythons.hpp"
#include "services/resolve/resolver.hpp"

namespace matrix {

/// One version of a package, for one variant and one Python.
struct ListedVersion {
  std::string label;    ///< The version, or what was asked for if no version is known.
  std::string version;  ///< The version without the variant; empty if unknown.
  std::string variant;  ///< The kind of build, such as "cpu" or "cu121".
  std::string python;
  bool from_range = false;            ///< Whether a range gave the version, which was not named exactly.
  std::optional<NoVerdict> obstacle;  ///< Why this combination cannot be had, if it cannot.
};

/// Which versions, variants and Pythons of a package to list, and the settings that name its indexes.
struct ListRequest {
  std::string package;
  Selection selection;
  Strings variants;  ///< One empty variant stands for none.
  Strings pythons;
  Settings settings;
};

/// Lists every combination that the request stands for, oldest version first. Exact versions are not checked;
/// ranges and nightlies are looked up. A version that a range has for only some variants or Pythons is
/// `excluded` for the others. What cannot be looked up is `unavailable`, as is a variant that has nothing in
/// the range.
std::vector<ListedVersion> list_versions(Resolver& resolver, Pythons& pythons, const ListRequest& request);

}  // namespace matrix
