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
  /// With `locked`, that run's or plan's answers are replayed.
  Session(MatrixFile file, const MatrixOptions& options, const Listener& unmasked, SavedRun locked = {});
  /// Reads the matrix and the lock that the options name.
  Session(const MatrixOptions& options, const Listener& unmasked);

  /// Lays out the cells that match --only, and tells of patterns that match nothing and of stale nightlies.
  Grid lay_out();
  /// A run of that grid that starts now, with no cell run yet.
  Run new_run(const Grid& grid);
  Executor executor(const Grid& grid, ExecutorOptions options);
  /// The source trees of the rows that are built.
  SourceTrees& sources() { return sources_; }

  const MatrixFile matrix;
  Services services;

 private:
  SourceTrees sources_;
  const MatrixOptions options_;
  const RunInfo locked_;
};

/// ISO 8601, UTC.
std::string time_now();

}  // namespace matrix
