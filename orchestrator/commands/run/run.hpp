#pragma once

#include <optional>

#include "cluster/slurm.hpp"
#include "model/history.hpp"
#include "session/options.hpp"

namespace matrix {

/// As `baseline`: the runs before this one.
inline constexpr const char* previous_run = "previous";

struct RunOptions : MatrixOptions {
  int retries = 0;
  bool require_gpu = false;
  std::string baseline;
  std::string shard;
  std::string executor = "local";
  int shards = 0;
  Resources resources;
  std::string build_partition;  ///< For the jobs that need no GPU.
};

/// A stored run, with its changes marked.
struct RunResult {
  Run run;
  Lock lock;
  std::optional<Diff> diff;  ///< Against the baseline, if there is one.
  int status = 0;
};

RunResult run_matrix(const RunOptions& options, const Listener& listener);
/// Joins the shards in these state folders into one run.
RunResult merge_runs(const Strings& folders, const std::string& baseline, const Places& places,
                     const Listener& listener);
/// What a Slurm task runs: it installs, downloads or builds its `shard` of the actions with these names.
void prepare(const MatrixOptions& options, const Strings& names, const std::string& shard,
             const Listener& listener);

}  // namespace matrix
