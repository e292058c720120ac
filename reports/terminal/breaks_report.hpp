#pragma once

#include "reports/breaks.hpp"
#include "reports/terminal/screen.hpp"

namespace matrix {

/// Writes each fact on a line of its own, under its label.
void write_labelled(Screen& screen, const std::vector<LabelledText>& facts);
/// Writes each break with its cells, its dates and its commands.
void write_breaks(Screen& screen, const RunInfo& run, const std::vector<Break>& breaks);

}  // namespace matrix
