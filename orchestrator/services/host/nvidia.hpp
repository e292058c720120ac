#pragma once

#include <optional>

#include "gpu/visibility.hpp"
#include "model/cause.hpp"
#include "model/machine.hpp"
#include "services/tools/toolbox.hpp"

namespace matrix {

/// What a CUDA program that is started from the user's shell finds on this machine.
struct NvidiaSetup {
  std::vector<Device> devices;  ///< The GPUs that are not hidden, the default device first.
  std::string driver;           ///< The driver version that counts for CUDA; empty if unknown.
  std::optional<Cause> fault;   ///< Why CUDA cannot start on these GPUs, whatever the torch.
  std::optional<Cause> doubt;   ///< Why it is not known whether the machine has GPUs.
};

/// Asks the driver's library, which alone knows how CUDA numbers the GPUs and whether CUDA starts. nvidia-smi
/// gives the kernel's driver, and the GPUs where the library gives none.
NvidiaSetup detect_nvidia(const Toolbox& tools, const Machine& machine);

}  // namespace matrix
