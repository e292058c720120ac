#pragma once

#include "services/tools/toolbox.hpp"

namespace matrix {

/// A cache key of everything on this machine that a verdict depends on: the C and C++ libraries, the loader's
/// list of other libraries, the GPUs and their driver, and this program.
Key host_key(const Toolbox& tools);

}  // namespace matrix
