#pragma once

#include "engine/scheduler.hpp"

namespace matrix {

/// The cores and the memory that this process may use, within the limits of its container or job. `jobs`,
/// unless 0, stands for the cores.
Capacity machine_capacity(int jobs);

}  // namespace matrix
