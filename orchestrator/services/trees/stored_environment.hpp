#pragma once

#include "model/event.hpp"
#include "services/trees/installed_set.hpp"
#include "system/cache/cache.hpp"

namespace matrix {

/// Which environment is meant, where there may be several.
struct EnvironmentChoice {
  std::string python;  ///< Empty, a version, or the path of an environment inside an image.
  std::string cpu;     ///< The processor to prefer where an image was built for several.
};

/// Whether the argument names a folder or an archive, perhaps with ":TAG" after it, and not a text file.
bool is_stored_environment(const std::string& argument);

/// Reads an environment that cannot be run: its folder, an unpacked root, an image, or a tar archive of any
/// of these. Returns null if that holds no Python packages. Throws BadInput for a damaged archive, or one
/// past the ArchiveLimits.
std::shared_ptr<const InstalledSet> read_stored_environment(const std::string& argument,
                                                            const EnvironmentChoice& choice,
                                                            const Cache& cache, const Listener& listener);

}  // namespace matrix
