#pragma once

#include "services/build/commands.hpp"
#include "services/build/pinned_build.hpp"

namespace matrix {

/// Runs the recipe's commands on the source at `site`, then its repair, then the stamp. If a step fails,
/// `evidence` says why. Trouble that is not the extension's fault throws InfrastructureError.
void run_build_steps(const Toolbox& tools, const PinnedBuild& build, const ReadyColumn& column,
                     const BuildSite& site, const fs::path& log, BuildEvidence& evidence);

}  // namespace matrix
