#pragma once

#include "model/machine.hpp"

namespace matrix {

/// The names of PyTorch's build variants, such as "cu126", that may suit the machine's GPUs and driver,
/// newest first.
Strings variants_for(const Machine& machine);

}  // namespace matrix
