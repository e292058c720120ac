#pragma once

#include "abi/link.hpp"
#include "abi/torch_release.hpp"

namespace matrix {

/// Works out, for each binary that uses torch, which of the releases it was built for, and which of the
/// layouts that it has compiled in are otherwise in the torch at hand. That takes a record of this torch's
/// very commit. `releases` are those for its processor, oldest first.
void compare_with_releases(Linked& linked, const TorchReleases& releases);

/// Records in the linkage which torch versions have every symbol that the package takes from torch. `others`
/// are builds that were read for earlier commands. A version fits if any build of it does.
void find_fitting_builds(Linked& linked, const TorchReleases& releases,
                         const std::vector<PackageFacts>& others);

/// The torch releases that the package may have been built for. Empty if its binaries do not show that.
VersionRanges package_built_for(const Linkage& linkage);
/// The torch releases to recommend for the package: it was built for them, and they have all its symbols.
VersionRanges suitable_torches(const Linkage& linkage);

/// Those of the releases that have all of these symbols.
TorchReleases releases_with(const std::vector<ImportKeys>& symbols, const TorchReleases& releases);

}  // namespace matrix
