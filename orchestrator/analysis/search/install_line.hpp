#pragma once

#include "fixes/install.hpp"
#include "services/tools/uv.hpp"

namespace matrix {

/// pip, unless it is missing from the user's PATH or active environment and uv is not.
Installer installer_on_path(const Toolbox& tools);
/// The installer for the environment of this interpreter: its own pip if it has one, or else uv.
Installer installer_of(const fs::path& python, const PythonFacts& facts);

/// The options that make a user's installer search these indexes.
IndexOptions options_of(const Indexes& indexes);

}  // namespace matrix
