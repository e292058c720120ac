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
    std::string reason;
    std::uint64_t bytes = 0;  ///< To download, at most.
  };

  std::vector<Missing> missing;
  Run run;
  Lock lock;
};

/// Resolves the grid's actions and looks in the cache. It installs no torch, and builds and probes nothing.
Unmasked<DryRun> plan_matrix(const MatrixOptions& options, const Listener& listener);
/// The grid as jobs for GitHub Actions: `shards` of them, or for 0 as many as repeat no torch and no build.
std::vector<ShardJob> plan_shards(const MatrixOptions& options, int shards, const Listener& listener);

}  // namespace matrix
