#pragma once

#include <optional>

#include "model/cause.hpp"
#include "model/machine.hpp"
#include "services/tools/toolbox.hpp"

namespace matrix {

/// A description of a machine, completed by what was detected here.
struct DetectedMachine {
  /// Detected GPUs are NVIDIA's and then AMD's, each vendor's default device first.
  MachineSpec spec;
  std::optional<Cause> driver_fault;  ///< Why CUDA cannot start here, whatever the torch.
  std::optional<Cause> driver_doubt;  ///< Why it is not known whether this machine has GPUs.
};

/// Fills in this machine's visible GPUs and its driver where `stated` names none. If `stated` describes
/// another platform or other GPUs, it is returned unchanged.
DetectedMachine detect_gpus(MachineSpec stated, const Toolbox& tools, const Machine& machine);

}  // namespace matrix
