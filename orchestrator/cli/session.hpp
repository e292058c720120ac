#pragma once

#include "cli/places.hpp"
#include "cli/progress.hpp"
#include "services/execute/supplies.hpp"

namespace matrix {

/// A matrix file, read, with the steps to work on it: what the commands that take one start from. From its
/// making on, a signal stops the work in good order.
struct Session {
  Session(MatrixFile read, const Places& places, bool refresh = false, Lock lock = {});

  /// Lays out the cells that match `only`, and tells of patterns that match nothing and of stale nightlies.
  Grid lay_out(const Strings& only);
  /// A run of that grid that starts now, with no cell run yet.
  Run new_run(const Grid& grid) const;

  MatrixFile matrix;
  Toolbox tools;
  Workshop workshop;
  Progress progress;
  std::optional<RunInfo> locked;  ///< The run, or the matrix, whose lock is replayed.

 private:
  Strings only_;
};

/// The option that fills in `only`.
Option only_option(Strings& only);
/// ISO 8601, UTC.
std::string time_now();

}  // namespace matrix
