#pragma once

#include "model/machine.hpp"

namespace matrix {

/// The names of PyTorch's build variants, such as "cu126", that may suit the machine's GPUs and driver,
/// newest first. `listed` are variants that the index is known to have, and may be newer than variants.tsv.
Strings variants_for(const Machine& machine, const Strings& listed = {});

}  // namespace matrix
