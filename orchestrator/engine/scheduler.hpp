#pragma once

#include <array>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace matrix {

/// The resource that a task mostly waits for. Each pool has its own limit, so downloads overlap builds and
/// probes.
enum class Pool {
  network,
  core,
  alone,  ///< Nothing else runs beside it.
};

using TaskId = std::size_t;

/// A piece of work for the Scheduler. Its TaskId is its index in the list of tasks.
struct Task {
  std::string label;  ///< What to show while it runs; empty for nothing.
  Pool pool = Pool::network;
  std::vector<TaskId> after;  ///< The tasks that must finish first. All are earlier in the list.
  double cost = 1;            ///< The estimated duration, in seconds.
  std::uint64_t memory = 0;   ///< The bytes that the task needs for each core that it uses.
  bool multi_core = false;    ///< Whether the task can use many cores.
  /// If set, this is called once the tasks in `after` have finished. If it returns false, the task is skipped
  /// and counts as done.
  std::function<bool()> needed;
  /// Does the work on that many cores, and returns a line that reports the result.
  std::function<std::string(int cores)> work;
};

/// The limits on what may run at once.
struct Capacity {
  int cores = 1;
  int connections = 6;  ///< How many network tasks may run at once.
  std::uint64_t memory = UINT64_MAX;
};

/// Decides which task starts next, and runs nothing itself. Of the tasks that are ready and fit, it picks the
/// one with the longest chain of work waiting on it.
class Scheduler {
 public:
  /// A task to start now, and the cores that it may use.
  struct Start {
    TaskId task;
    int cores;
  };

  Scheduler(const std::vector<Task>& tasks, Capacity capacity);

  /// Takes the next task and counts it as running. Returns nothing if none can start until a running task
  /// finishes.
  std::optional<Start> next();
  void finish(TaskId task);
  bool done() const { return unfinished_ == 0; }

 private:
  struct Node {
    std::vector<TaskId> followers;
    std::size_t waiting_for = 0;
    double chain = 0;  ///< The cost of this task and of the longest chain of its followers.
    std::uint64_t memory = 0;
  };

  /// Queues the tasks that have become ready, and counts unneeded ones as finished.
  void queue_ready(std::vector<TaskId> finished, std::vector<TaskId> unblocked);
  std::optional<Start> take(Pool pool);
  int& running(Pool pool) { return running_.at(static_cast<std::size_t>(pool)); }
  auto& ready(Pool pool) { return ready_.at(static_cast<std::size_t>(pool)); }

  const std::vector<Task>& tasks_;
  Capacity capacity_;
  std::vector<Node> nodes_;
  std::array<std::set<std::pair<double, TaskId>>, 3> ready_;
  std::array<int, 3> running_{};
  std::uint64_t memory_used_ = 0;
  int multi_core_tasks_ = 0;  ///< How many multi-core tasks are ready or running.
  std::size_t unfinished_;
};

}  // namespace matrix
