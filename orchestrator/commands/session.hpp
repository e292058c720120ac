#pragma once

#include "commands/options.hpp"
#include "model/history.hpp"
#include "services/axes/axes.hpp"
#include "services/execute/executor.hpp"

namespace matrix {

/// A matrix file, with what resolves the names in it: what the commands that take one start from. From its
/// making on, a signal stops the work in good order.
class Session {
 public:
  /// With `locked`, that run's or plan's answers are replayed.
  Session(MatrixFile file, const MatrixOptions& options, const Listener& unmasked, SavedRun locked = {});
  /// Reads the matrix and the lock that the options name.
  Session(const MatrixOptions& options, const Listener& unmasked);

  /// Lays out the cells that match --only, and tells of patterns that match nothing and of stale nightlies.
  Grid lay_out();
  /// A run of that grid that starts now, with no cell run yet.
  Run new_run(const Grid& grid) const;
  Executor executor(const Grid& grid, ExecutorOptions options);
  const Secrets& secrets() const { return tools.runner.secrets(); }

  const MatrixFile matrix;
  const Toolbox tools;
  const Listener listener;  ///< It masks what it is told.
  const Machine machine;
  LockRecorder recorder;
  Agent agent{tools};
  Resolver resolver{tools, machine, recorder};
  Pythons pythons;
  Mirrors mirrors{tools, recorder};
  const Lookups lookups{resolver, pythons, mirrors};
  SourceTrees sources;

 private:
  const MatrixOptions options_;
  const RunInfo locked_;
};

/// ISO 8601, UTC.
std::string time_now();

}  // namespace matrix
