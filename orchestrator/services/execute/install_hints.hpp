#pragma once

#include "services/tools/uv.hpp"

namespace matrix {

/// The shell command that gets a user this torch, or this row; empty where there is none.
std::string install_hint(const Column& column, const Indexes& indexes);
std::string install_hint(const Row& row, const std::string& commit, const Indexes& indexes);

}  // namespace matrix
