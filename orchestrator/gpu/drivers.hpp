#pragma once

// These functions look up which NVIDIA driver each CUDA version needs, in drivers.tsv. A returned string is
// empty if the table has no answer.

#include "packages/platform.hpp"

namespace matrix {

/// The oldest driver that runs machine code compiled by this CUDA version, given as "12.6" or "12".
std::string driver_for_cuda(const std::string& cuda, System system);
/// The oldest driver that can compile PTX of this ISA version, such as "8.5".
std::string driver_for_ptx(const std::string& isa);
/// The newest major version of CUDA that the driver runs.
std::string cuda_of_driver(const std::string& driver, System system);
/// Whether `driver` is older than `than`; false if either is empty. A `driver` that is a bare branch, such as
/// "525", stands for that branch's newest release.
bool is_older_driver(const std::string& driver, const std::string& than);

}  // namespace matrix
