#pragma once

#include "abi/link.hpp"
#include "abi/torch_release.hpp"

namespace matrix {

// These functions work out which torch releases a package was built for, and which releases it can run with.

/// Whether a torch is a build of this version and commit, and so has the same headers.
bool is_build_of(const TorchSummary& summary, const TorchFacts& torch);
/// The release that the torch is a build of; null if it is none of these.
const TorchRelease* find_release(const TorchReleases& releases, const TorchFacts& torch);

/// Sets `built_for` and `layout_changes` for each binary in `linked` that uses torch. Layout changes are
/// found only if `releases` or `unrecorded` has a record of the exact commit of the torch being checked.
/// `releases` are the recorded releases for that torch's processor, oldest first.
void compare_with_releases(LinkResult& linked, const TorchReleases& releases,
                           const TorchReleases& unrecorded = {});

/// Records in the linkage which torch versions have every symbol that the package takes from torch. `others`
/// are builds that were read for earlier commands. A version fits if any build of it does.
void find_fitting_builds(LinkResult& linked, const TorchReleases& releases,
                         const std::vector<PackageFacts>& others);

/// The torch releases that the package may have been built for. Empty if its binaries do not show that.
VersionRanges package_built_for(const Linkage& linkage);
/// The torch releases to recommend for the package: it was built for them, and they have all its symbols.
VersionRanges suitable_torches(const Linkage& linkage);

/// The releases that export all of these symbols.
TorchReleases releases_with(const std::vector<ImportKeys>& symbols, const TorchReleases& releases);

}  // namespace matrix
