#pragma once

#include "model/export_manifest.hpp"
#include "services/tools/toolbox.hpp"

namespace matrix {

/// Returns a warning for each wheel under `top` that declares a wider range of torch than it passed on, for
/// each wheel whose tag claims systems that its binaries do not support, and for each build that is not a
/// wheel.
Strings broken_promises(const Toolbox& tools, const fs::path& top, const std::vector<ExportedBuild>& builds,
                        const RunInfo& run);

}  // namespace matrix
