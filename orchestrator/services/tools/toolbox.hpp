#pragma once

#include "model/evidence.hpp"
#include "system/cache/cache.hpp"
#include "system/fetch/transfer.hpp"
#include "system/process/runner.hpp"

namespace matrix {

/// What every step works with: the cache, a way to run children, and the variables that they may see.
struct Toolbox {
  /// An empty `cache_root` stands for MATRIX_CACHE, or else the XDG cache. `secrets` are those that the
  /// matrix file holds; the environment's are added.
  explicit Toolbox(const fs::path& cache_root, const Secrets& secrets = {});

  StringMap own;        ///< Ours, whole.
  StringMap scrubbed;   ///< For probes: nothing that steers Python or the loader.
  StringMap installer;  ///< That, and the user's index settings, for installers and builds.
  Runner runner;
  Cache cache;
  Network network;
};

/// The exception being handled, as the reason why a cell has no verdict. Interrupted and BadInput pass
/// through.
NoVerdict current_obstacle();

}  // namespace matrix
