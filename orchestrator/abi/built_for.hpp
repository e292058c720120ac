#pragma once

#include "abi/link.hpp"
#include "abi/torch_release.hpp"

namespace matrix {

/// Works out, for each binary that uses torch, which of the releases it was built for, and which of the
/// layouts that it has compiled in are otherwise in the torch at hand. That takes a record of this torch's
/// very commit. `releases` are those for its processor, oldest first.
void compare_with_releases(Linked& linked, const TorchReleases& releases);

/// Those of the releases that have all of these symbols.
TorchReleases releases_with(const std::vector<ImportKeys>& symbols, const TorchReleases& releases);

}  // namespace matrix
