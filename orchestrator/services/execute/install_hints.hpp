#pragma once

// Functions that write the install commands which reports show for a torch or an extension.

#include "model/evidence.hpp"
#include "model/package.hpp"
#include "model/run.hpp"
#include "services/tools/uv.hpp"

namespace matrix {

/// Sets in `info` the command that installs the column's torch and its `requires`, if there is such a
/// command. Unless the column was `probed`, the command also names what that torch needs to run.
void describe_install(const Column& column, const Indexes& indexes, bool probed, ColumnInfo& info);
/// Sets in `info` the command that installs the row's extension, if there is such a command. For a row from
/// git, `info.commit` must be set already.
void describe_install(const Row& row, const Indexes& indexes, RowInfo& info);

/// What a cell had from `indexes`: the wheels of its column, and the `additions` that went on top of those.
InstalledPackages describe_installed(const Packages& column, const Packages& additions,
                                     const Indexes& indexes);

}  // namespace matrix
