#pragma once

#include "reports/terminal/screen.hpp"

namespace matrix {

/// Writes the table of packages by GPU, if the run has one, in as many bands as the width calls for.
void write_gpu_table(Screen& screen, const Run& run);

}  // namespace matrix
