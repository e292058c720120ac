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
    std::uint64_t bytes = 0;  ///< The bytes that it would download, less those of the earlier ones.
  };

  std::vector<Missing> missing;
  Run run;
  Lock lock;                   ///< The answers that indexes and repositories gave.
  std::uint64_t download = 0;  ///< The bytes that the run would download for its columns and published rows.
  std::uint64_t peak = 0;      ///< The most bytes that those would take on the disk at any time.
  std::uint64_t limit = 0;     ///< The most bytes that the run may add to the disk.
  bool is_short = false;       ///< Whether each torch would be removed after its use.
};

/// Resolves the grid's actions and looks in the cache. It installs no torch, and builds and probes nothing.
Unmasked<DryRun> plan_matrix(const MatrixOptions& options, const Listener& listener);
/// Splits the grid into `shards` jobs for GitHub Actions. If `shards` is 0, there are as many jobs as is
/// possible without installing a torch or making a build twice.
std::vector<ShardJob> plan_shards(const MatrixOptions& options, int shards, const Listener& listener);

}  // namespace matrix
