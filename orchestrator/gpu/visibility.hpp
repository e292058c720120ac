#pragma once

// These functions apply the environment variables by which users hide GPUs from CUDA and ROCm.

#include "model/gpu.hpp"

namespace matrix {

/// One GPU that is installed in a machine.
struct Device {
  Gpu gpu;           ///< Its architecture is empty if that is unknown.
  std::string uuid;  ///< Such as "GPU-8932f937"; empty if unknown.
};

/// The devices that CUDA offers under these variables, its default device first. `devices` are in the order
/// of nvidia-smi.
std::vector<Device> visible_to_cuda(std::vector<Device> devices, const StringMap& variables);
/// The devices that ROCm offers under these variables, each with the architecture that ROCm takes it for.
/// `devices` are in the kernel's order.
std::vector<Device> visible_to_rocm(std::vector<Device> devices, const StringMap& variables);

/// ROCm's name for an architecture: "gfx90a" for 9.0.10.
std::string gfx_name(long major, long minor, long stepping);

}  // namespace matrix
