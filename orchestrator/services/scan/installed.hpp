#pragma once

#include "abi/package_facts.hpp"
#include "services/scan/disk.hpp"

namespace matrix {

/// Whether the CUDA libraries that are installed beside a torch suit it and one another. It need not import.
std::vector<Clash> installed_cuda_clashes(PackageSet set, const Machine& machine, DiskSource& disk);

}  // namespace matrix
