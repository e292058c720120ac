#pragma once

#include "diagnose/situation.hpp"

namespace matrix {

/// The GPU code of torch, or of the package that is checked beside torch.
struct GpuBuild {
  DeviceCode code;
  std::string cuda;  ///< The version of the CUDA runtime that the code is for; empty if unknown.
};

/// The GPU code of torch.
GpuBuild torch_build(const Situation& situation);
/// The GPU code of the package's binaries that load, except bundled libraries of the CUDA toolkit.
GpuBuild extension_build(const Situation& situation);
/// The platform that torch's binaries are for. Its processor is empty if that is unknown.
PlatformName platform_of_torch(const Situation& situation);

/// The machine's GPUs, by what it means if a build does not serve them.
struct JudgedGpus {
  std::vector<Gpu> needed;    ///< A build that does not serve one of these fails.
  std::vector<Gpu> optional;  ///< A build that does not serve one of these gets a warning.
};

/// Every GPU that the user stated is needed. Of detected GPUs, only torch's default device is. AMD's GPUs are
/// detected on many machines that never compute on them, so they are needed only by a ROCm build of torch.
JudgedGpus judged_gpus(const Situation& situation);

}  // namespace matrix
