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
/// The operating system that torch's binaries are for.
System system_of(const Situation& situation);

}  // namespace matrix
