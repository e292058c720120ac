#pragma once

#include <map>
#include <optional>
#include <set>

#include "model/event.hpp"
#include "system/process/runner.hpp"

namespace matrix {

/// What an array job asks of the cluster. What is empty or 0 is left to its defaults.
struct Resources {
  std::string partition;
  std::string gpus;  ///< "1", or "a100:2".
  std::string time;
  int cores = 0;
  Strings options;  ///< More of sbatch's own.
};

/// An array job. Each task runs `command`, followed by `--shard K/N` and by a `--state` that is its try's
/// own. Its standard output is Events, a line of JSON each.
struct Stage {
  std::string name;
  int tasks = 1;
  Strings command;
  Resources resources;
};

/// The stage as a batch script that runs in `start`, and keeps its tasks' states under `folder`.
std::string batch_script(const Stage& stage, const fs::path& start, const fs::path& folder);

/// A chain of array jobs, each of which starts when the one before has ended. Scripts, output and states go
/// to a new folder that the nodes must see. Jobs that are still there when this goes are cancelled.
class SlurmJobs {
 public:
  SlurmJobs(const Runner& runner, StringMap env, const fs::path& parent);
  SlurmJobs(const SlurmJobs&) = delete;
  SlurmJobs& operator=(const SlurmJobs&) = delete;
  ~SlurmJobs();

  const fs::path& folder() const { return folder_; }
  /// Gives the job's id. Throws InfrastructureError if Slurm is not there or refuses.
  std::string submit(const Stage& stage);
  /// Waits until all have ended. `listener` hears what waits and runs, what the tasks say, and which cells
  /// end.
  void follow(const Listener& listener);
  /// The state folder of every try at the stage's tasks.
  Strings states_of(const Stage& stage) const;

 private:
  /// The state of each task in the queue and why it waits, by its name; nothing if the controller did not
  /// answer.
  using Queue = std::map<std::string, std::pair<std::string, std::string>>;
  std::optional<Queue> queue(std::string& complaint) const;
  void read_output(const Listener& listener);

  const Runner& runner_;
  StringMap env_;
  std::string name_;
  fs::path folder_;
  StringMap stages_;  ///< By job id.
  std::string last_job_;
  std::map<fs::path, std::size_t> output_read_;
  std::set<std::string> ended_;  ///< A task that is requeued ends some cells twice.
  bool queued_ = false;
};

}  // namespace matrix
