#pragma once

#include "abi/package_facts.hpp"
#include "abi/torch_use.hpp"
#include "model/machine.hpp"

namespace matrix {

/// The evidence of one package of a set, before anything is linked or probed.
Evidence describe(const PackageSet& set, const PackageFacts& package, const Machine& machine, Depth depth);

struct Linked {
  Evidence evidence;  ///< With its `linkage`.
  /// The paths of torch's unread libraries that might change the answer.
  Strings unread;
  std::vector<TorchUse> uses;  ///< Of each binary that takes, or wants, anything from torch.
};

/// Loads each binary of the package, on paper, into a Python that has imported the set's torch. What probes
/// saw loaded counts as loaded. Files that no wheel of the set holds come from `files`, and from nowhere
/// else.
Linked link(const PackageSet& set, const PackageFacts& package, const Machine& machine, LibrarySource& files,
            Evidence evidence);

}  // namespace matrix
