#pragma once

#include "engine/scheduler.hpp"

namespace matrix {

/// The cores and the memory that this process may use, within the limits of its container or job. A `jobs`
/// other than 0 overrides the number of cores.
Capacity machine_capacity(int jobs);

}  // namespace matrix
