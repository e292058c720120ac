#pragma once

#include "model/history.hpp"
#include "services/axes/axes.hpp"
#include "services/execute/executor.hpp"
#include "session/services.hpp"

namespace matrix {

/// A matrix file, with the services that resolve the names in it. Commands that take such a file start from
/// here.
class Session {
 public:
  /// The index answers in `locked`, an earlier run or plan, are replayed.
  Session(MatrixFile file, const MatrixOptions& options, const Listener& unmasked, SavedRun locked = {});
  /// Reads the matrix and the lock that the options name.
  Session(const MatrixOptions& options, const Listener& unmasked);

  /// Expands the matrix into the cells that match --only. Warns of patterns that match nothing and of stale
  /// nightlies.
  Grid lay_out();
  /// A run of that grid that starts now, with no cell run yet.
  Run new_run(const Grid& grid);
  /// An executor that installs, builds and probes the grid's cells with this session's services.
  Executor executor(const Grid& grid, ExecutorOptions options);
  /// The run whose lock is replayed; empty if there is none.
  const RunInfo& locked() const { return locked_; }
  /// The source trees of the rows that are built.
  SourceTrees& sources() { return sources_; }

  const MatrixFile matrix;
  Services services;

 private:
  SourceTrees sources_;
  const MatrixOptions options_;
  const std::optional<std::uint64_t> disk_limit_;
  const RunInfo locked_;
};

/// The current time in UTC, as ISO 8601 text.
std::string time_now();

}  // namespace matrix
