#pragma once

#include "model/plan.hpp"
#include "system/files/files.hpp"

namespace matrix {

/// Reads and checks a matrix file and the recipes that it names. Any fault is a BadInput with its file and
/// line.
Plan read_plan(const fs::path& file);
/// The same for text that stands for `file`.
Plan parse_plan(const std::string& text, const fs::path& file);

}  // namespace matrix
