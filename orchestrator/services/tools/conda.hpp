#pragma once

#include "model/package.hpp"
#include "services/tools/toolbox.hpp"

namespace matrix {

/// MATRIX_CONDA, or else micromamba, mamba or conda; empty if there is none.
fs::path find_conda(const Toolbox& tools);

/// A key that changes with the variables and the configuration files that conda and mamba read.
Key conda_settings_key(const Toolbox& tools);

/// The packages that meet `specs`, in the order of linking. No channels stands for conda-forge.
Packages solve_conda(const Toolbox& tools, const Strings& specs, const Strings& channels,
                     bool with_dependencies);

/// Makes a new conda environment of exactly these packages.
void create_conda(const Toolbox& tools, const fs::path& prefix, const Packages& packages,
                  const Strings& channels, const fs::path& log);

/// Empties conda's part of the cache, unless a run is using it.
void clear_conda_cache(const Toolbox& tools);

/// What such an environment holds, whether it is in the cache, and the cached environment itself, which lies
/// in `env` under the entry.
Key conda_key(const Packages& packages);
bool has_conda(const Toolbox& tools, const Packages& packages);
Entry obtain_conda(const Toolbox& tools, const Packages& packages, const Strings& channels,
                   const fs::path& log);

}  // namespace matrix
