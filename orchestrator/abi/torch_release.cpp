#include "abi/torch_release.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "packages/version.hpp"

namespace matrix {

Strings versions_of(const TorchReleases& releases) {
  Strings versions;
  for (const TorchRelease* release : releases) append_once(versions, release->summary->version);
  return versions;
}

}  // namespace matrix
