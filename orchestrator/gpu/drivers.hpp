#pragma once

// These functions look up which NVIDIA driver each CUDA version needs, in drivers.tsv, and which drivers run
// each GPU, in gpu_drivers.tsv. A returned string is empty if the tables have no answer. A CUDA or a PTX that
// is newer than the table needs at least a driver that is newer than the table, so that is the answer for it.

#include "model/machine.hpp"
#include "packages/platform.hpp"

namespace matrix {

/// The oldest driver that runs machine code compiled by this CUDA version, given as "12.6" or "12".
std::string driver_for_cuda(const std::string& cuda, System system);
/// The oldest driver that can compile PTX of this ISA version, such as "8.5".
std::string driver_for_ptx(const std::string& isa);
/// Whether the table reaches this ISA version, so that the driver of `driver_for_ptx` is known to be enough.
bool is_known_ptx(const std::string& isa);
/// The oldest driver that runs all of these GPUs.
std::string driver_for_gpus(const std::vector<Gpu>& gpus);
/// The last branch that runs this GPU; empty if current drivers still do.
std::string last_driver_for(const Gpu& gpu);
/// The machine's GPUs that its driver is too old or too new to run. A driver that was detected runs its GPUs.
std::vector<Gpu> gpus_without_driver(const MachineSpec& machine);
/// The newest major version of CUDA that the driver runs.
std::string cuda_of_driver(const std::string& driver, System system);
/// The later of two drivers, either of which may be empty.
std::string newer_driver(const std::string& one, const std::string& other);
/// Whether `driver` is older than `than`; false if either is empty. A `driver` that is a bare branch, such as
/// "525", stands for that branch's newest release.
bool is_older_driver(const std::string& driver, const std::string& than);

}  // namespace matrix
