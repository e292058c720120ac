#pragma once

#include "abi/package_facts.hpp"
#include "abi/torch_use.hpp"
#include "model/machine.hpp"

namespace matrix {

// These functions predict, without running anything, whether a package's binaries would load beside a torch.

/// The initial evidence about one package of a set, before anything is linked or probed.
Evidence describe(const PackageSet& set, const PackageFacts& package, const Machine& machine, Depth depth);

/// The result of `link`.
struct LinkResult {
  Evidence evidence;  ///< The evidence that was passed in, with its `linkage` filled.
  Strings unread;  ///< The paths of torch's libraries that were not read, and that might change the answer.
  std::vector<TorchUse> uses;  ///< One entry for each binary that imports anything from torch, found or not.
};

/// Simulates loading each binary of the package into a Python that has imported the set's torch. Libraries
/// that probes saw loaded count as loaded. Files that no wheel of the set holds come only from `files`.
LinkResult link(const PackageSet& set, const PackageFacts& package, const Machine& machine,
                LibrarySource& files, Evidence evidence);

}  // namespace matrix
