#pragma once

#include "services/tools/toolbox.hpp"

namespace matrix {

/// All of this machine that a verdict depends on: its C and C++ libraries, the loader's list of the others,
/// its GPUs and their driver, and the program that reads the evidence.
Key host_key(const Toolbox& tools);

}  // namespace matrix
