#pragma once

#include "model/run.hpp"
#include "services/tools/uv.hpp"

namespace matrix {

/// Fills in the command that gets a user the column's torch, where there is one. If the column was not
/// `probed` with requirements of its own, the command also has what that torch needs to run.
void describe_install(const Column& column, const Indexes& indexes, bool probed, ColumnInfo& info);
/// Fills in the command that gets a user the row, where there is one. A row from git uses `info.commit`.
void describe_install(const Row& row, const Indexes& indexes, RowInfo& info);

}  // namespace matrix
