#pragma once

#include "model/machine.hpp"

namespace matrix {

/// The machine that this program runs on.
Machine detect_machine();

}  // namespace matrix
