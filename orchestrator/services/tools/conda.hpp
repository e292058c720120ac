#pragma once

#include "model/package.hpp"
#include "services/tools/toolbox.hpp"

namespace matrix {

/// The program that MATRIX_CONDA names, or else micromamba, mamba or conda; empty if none is installed.
fs::path find_conda(const Toolbox& tools);

/// A key that changes with the variables and the configuration files that conda and mamba read.
Key conda_settings_key(const Toolbox& tools);

/// The packages that meet `specs`, in the order in which conda installs them. Empty `channels` means
/// conda-forge. `variables`, such as CONDA_SUBDIR, describe another machine than this one.
Packages solve_conda(const Toolbox& tools, const Strings& specs, const Strings& channels,
                     bool with_dependencies, const StringMap& variables = {});

/// Makes a new conda environment of exactly these packages.
void create_conda(const Toolbox& tools, const fs::path& prefix, const Packages& packages,
                  const Strings& channels, const fs::path& log);

/// Empties conda's part of the cache, unless a run is using it.
void clear_conda_cache(const Toolbox& tools);

/// The cache key of a conda environment of exactly these packages.
Key conda_key(const Packages& packages);
/// Whether the cache has a conda environment of exactly these packages.
bool has_conda(const Toolbox& tools, const Packages& packages);
/// The cached conda environment of these packages, created if need be. It lies in `env` under the entry.
Entry obtain_conda(const Toolbox& tools, const Packages& packages, const Strings& channels,
                   const fs::path& log);

}  // namespace matrix
