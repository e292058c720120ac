#pragma once

#include "model/event.hpp"
#include "model/history.hpp"
#include "session/options.hpp"

namespace matrix {

/// What a run would do. A cell that would be probed is `not-run`, with the reason as its detail; one whose
/// verdict is cached is marked so.
struct DryRun {
  /// An install, a download or a build that is not in the cache.
  struct Missing {
    std::string_view kind;
    std::string name;
    std::string reason;       ///< Why the cache cannot supply it.
    std::uint64_t bytes = 0;  ///< The most bytes that would be downloaded.
  };

  std::vector<Missing> missing;
  Run run;
  Lock lock;  ///< The answers that indexes and repositories gave.
};

/// Resolves the grid's actions and looks in the cache. It installs no torch, and builds and probes nothing.
Unmasked<DryRun> plan_matrix(const MatrixOptions& options, const Listener& listener);
/// Splits the grid into `shards` jobs for GitHub Actions. If `shards` is 0, there are as many jobs as is
/// possible without installing a torch or making a build twice.
std::vector<ShardJob> plan_shards(const MatrixOptions& options, int shards, const Listener& listener);

}  // namespace matrix
