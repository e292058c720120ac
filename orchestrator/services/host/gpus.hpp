#pragma once

#include "model/machine.hpp"
#include "services/tools/toolbox.hpp"

namespace matrix {

/// Fills in this machine's GPUs and driver where `stated` names none. If `stated` describes another platform
/// or other GPUs, it is returned unchanged.
MachineSpec with_own_gpus(MachineSpec stated, const Toolbox& tools, const Machine& machine);

}  // namespace matrix
