#pragma once

#include <functional>
#include <optional>

#include "cluster/slurm.hpp"
#include "model/history.hpp"
#include "session/options.hpp"

namespace matrix {

/// The value of `--baseline` that compares with the runs before this one.
inline constexpr const char* previous_run = "previous";

/// The arguments of `matrix run`.
struct RunOptions : MatrixOptions {
  int retries = 0;
  bool require_gpu = false;
  std::string baseline;            ///< The run to compare with; empty for no comparison.
  std::string shard;               ///< The part of the grid to run, as "2/4"; empty for all.
  std::string executor = "local";  ///< "local" or "slurm".
  int shards = 0;                  ///< How many Slurm tasks share the grid; 0 if not given.
  SlurmResources resources;
  std::string build_partition;  ///< The Slurm partition for the jobs that need no GPU.
  /// If set, this is given the run before the indexes are searched for its fixes, which are then empty.
  std::function<void(const Run&)> show_verdict;
};

/// A stored run, with its changes marked.
struct RunResult {
  Run run;
  Lock lock;
  std::optional<Diff> diff;  ///< The changes since the baseline, if there is a baseline.
  int status = 0;            ///< The command's exit status.
};

/// Runs the matrix, stores the run, and compares it with the baseline or with earlier runs.
RunResult run_matrix(const RunOptions& options, const Listener& listener);
/// Joins the shards in these state folders into one run.
RunResult merge_runs(const Strings& folders, const std::string& baseline, const Directories& places,
                     const Listener& listener);
/// Does the work of one Slurm task: its `shard` of the installs, downloads or builds with these `names`.
void prepare(const MatrixOptions& options, const Strings& names, const std::string& shard,
             const Listener& listener);

}  // namespace matrix
