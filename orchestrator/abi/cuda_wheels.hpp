#pragma once

#include "abi/package_facts.hpp"

namespace matrix {

/// The result of checking the CUDA libraries of a set of packages.
struct CudaFindings {
  std::vector<Clash> clashes;  ///< The conflicts that were found.
  /// The libraries that must be read to confirm what the versions only suggest. Each is given as its wheel
  /// and its path in the wheel.
  std::vector<std::pair<const PackageFacts*, std::string>> unread;
};

/// Checks that the CUDA libraries of a set suit its torch and one another. Each package's `owned` must be
/// filled. The result asks for the libraries of a wheel only if its version or its paths give ground for
/// doubt, since these wheels are gigabytes.
CudaFindings examine_cuda_wheels(PackageSet set, const Machine& machine, LibrarySource& files);

}  // namespace matrix
