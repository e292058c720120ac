#pragma once

#include "abi/package_facts.hpp"
#include "services/scan/disk.hpp"

namespace matrix {

/// The conflicts of the installed CUDA libraries with the set's torch and with one another; empty if all fit.
/// Only files are read, so the torch need not be importable.
std::vector<Clash> installed_cuda_clashes(PackageSet set, const Machine& machine, DiskSource& disk);

}  // namespace matrix
