#pragma once

#include "fixes/install.hpp"

namespace matrix {

/// The install of packages from the user's default index or from any of these places. Its pip command also
/// works with `uv pip`, which by itself would stop at the first index that has a package's name.
inline Install also_from(const Strings& requirements, const Strings& indexes, const Strings& find_links) {
  Install install{requirements, {.extra_indexes = indexes, .find_links = find_links}};
  if (!indexes.empty()) install.variables = {"UV_INDEX_STRATEGY=unsafe-best-match"};
  return install;
}

}  // namespace matrix
