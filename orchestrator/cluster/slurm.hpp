#pragma once

#include <map>
#include <optional>
#include <set>

#include "model/event.hpp"
#include "system/process/runner.hpp"

namespace matrix {

/// What an array job asks of the cluster. A field that is empty or 0 is left to the cluster's default.
struct SlurmResources {
  std::string partition;
  std::string gpus;  ///< "1", or "a100:2".
  std::string time;
  int cores = 0;
  Strings options;  ///< Further options for sbatch.
};

/// A Slurm array job. Each task runs `command`, followed by `--shard K/N` and by a `--state` folder that is
/// new for each attempt. A task prints Events on its standard output, one line of JSON each.
struct ArrayJob {
  std::string name;
  int tasks = 1;
  Strings command;
  SlurmResources resources;
};

/// Writes the stage as a batch script that runs in `start` and keeps its tasks' state folders under `folder`.
std::string batch_script(const ArrayJob& stage, const fs::path& start, const fs::path& folder);

/// A chain of array jobs, each of which starts when the one before has ended. Scripts, output and state
/// folders go to a new folder under `parent`, which the nodes must see. The destructor cancels unfinished
/// jobs.
class SlurmJobs {
 public:
  SlurmJobs(const Runner& runner, StringMap env, const fs::path& parent);
  SlurmJobs(const SlurmJobs&) = delete;
  SlurmJobs& operator=(const SlurmJobs&) = delete;
  ~SlurmJobs();

  const fs::path& folder() const { return folder_; }
  /// Submits the stage and returns its job id. Throws InfrastructureError if Slurm is missing or refuses.
  std::string submit(const ArrayJob& stage);
  /// Waits until all jobs have ended. `listener` is told which tasks wait or run, what they log, and which
  /// cells end.
  void follow(const Listener& listener);
  /// Returns the state folder of every attempt at the stage's tasks.
  Strings states_of(const ArrayJob& stage) const;

 private:
  /// Maps the name of each queued task to its state and the reason why it waits.
  using Queue = std::map<std::string, std::pair<std::string, std::string>>;
  /// Asks squeue. Returns nothing, and sets `error_text`, if the controller did not answer.
  std::optional<Queue> queue(std::string& error_text) const;
  void read_output(const Listener& listener);

  const Runner& runner_;
  StringMap env_;
  std::string name_;
  fs::path folder_;
  StringMap stages_;  ///< Each stage's name, by job id.
  std::string last_job_;
  std::map<fs::path, std::size_t> output_read_;  ///< How many bytes of each output file have been read.
  std::set<std::string> ended_;  ///< The cells reported as ended. A requeued task ends some cells twice.
  bool queued_ = false;
};

}  // namespace matrix
