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

/// Checks that the CUDA libraries of a set suit its torch and one another. Each package must come with the
/// list of the files that it installs (`owned`). These wheels are gigabytes, so their libraries start unread.
/// If a wheel's version or paths give ground for doubt, the result lists libraries as `unread`; read those
/// and call again, since only then are the clashes final.
CudaFindings examine_cuda_wheels(PackageSet set, const Machine& machine, LibrarySource& files);

}  // namespace matrix
