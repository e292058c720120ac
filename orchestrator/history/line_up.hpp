#pragma once

#include "model/run.hpp"

namespace matrix {

/// Sets each cell's `change` since an earlier check, and returns the exit status for those changes alone.
/// Packages are lined up by their names, and torches and Pythons by their places, so that a version which has
/// moved is no change.
int mark_changes_since(const Run& baseline, Run& run);

}  // namespace matrix
