#pragma once

#include <optional>

#include "services/pythons/pythons.hpp"
#include "services/resolve/resolver.hpp"

namespace matrix {

/// One version of a package, for one variant and one Python.
struct Listed {
  std::string label;    ///< The version; where none is known, what was asked for.
  std::string version;  ///< Without the variant; empty if none is known.
  std::string variant;
  std::string python;
  bool from_range = false;
  std::optional<NoVerdict> obstacle;
};

struct ListRequest {
  std::string package;
  Selection selection;
  Strings variants;  ///< One empty variant stands for none.
  Strings pythons;
  Settings settings;
};

/// Every combination that the request stands for, oldest version first. Exact versions are taken on trust;
/// ranges and nights are looked up. What a range has for one variant or Python only is `excluded` for the
/// others, and what cannot be looked up is `unavailable`, as is a variant that has nothing in the range.
std::vector<Listed> list_versions(Resolver& resolver, Pythons& pythons, const ListRequest& request);

}  // namespace matrix
