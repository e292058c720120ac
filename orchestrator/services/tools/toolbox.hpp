#pragma once

#include "model/evidence.hpp"
#include "system/cache/cache.hpp"
#include "system/fetch/transfer.hpp"
#include "system/process/runner.hpp"

namespace matrix {

/// The basics that every service needs: the cache, a runner of child processes, the network, and the
/// environment variables that children may see.
struct Toolbox {
  /// An empty `cache_root` stands for MATRIX_CACHE, or else the XDG cache. `secrets` are those that the
  /// matrix file holds; the environment's are added. `variables` are added to this process's own. `downloads`
  /// gets the progress of downloads.
  explicit Toolbox(const fs::path& cache_root, const Secrets& secrets = {}, const StringMap& variables = {},
                   Listener downloads = {});

  StringMap own;        ///< All environment variables of this process.
  StringMap scrubbed;   ///< The variables for probes, without any that steer Python or the loader.
  StringMap installer;  ///< `scrubbed` plus the user's index settings, for installers and builds.
  Runner runner;
  Cache cache;
  Network network;
};

/// Those of the variables that choose which GPUs a program sees, and as what.
StringMap gpu_settings(const StringMap& variables);

/// Turns the exception being handled into the reason why a cell has no verdict. Interrupted and BadInput are
/// thrown again.
NoVerdict current_obstacle();

}  // namespace matrix
