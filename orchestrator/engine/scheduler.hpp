#pragma once

#include <array>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace matrix {

/// What a task mostly waits for. Each lane has its own limit, so downloads overlap builds and probes.
enum class Lane {
  network,
  core,
  alone,  ///< Nothing else runs beside it.
};

using TaskId = std::size_t;

struct Task {
  std::string label;  ///< What to show while it runs; empty for nothing.
  Lane lane = Lane::network;
  std::vector<TaskId> after;  ///< Earlier tasks only.
  double cost = 1;            ///< A guess, in seconds.
  std::uint64_t memory = 0;   ///< For each core that it uses.
  bool wide = false;          ///< It can use many cores.
  /// Asked once those it comes after have finished. If it says no, the task counts as done.
  std::function<bool()> needed;
  /// Does the work on that many cores, and gives a line that says what came of it.
  std::function<std::string(int cores)> work;
};

struct Capacity {
  int cores = 1;
  int connections = 6;
  std::uint64_t memory = UINT64_MAX;
};

/// Decides what starts next, and runs nothing itself: of the tasks that are ready and fit, the one with the
/// longest chain of work behind it.
class Scheduler {
 public:
  struct Start {
    TaskId task;
    int cores;
  };

  Scheduler(const std::vector<Task>& tasks, Capacity capacity);

  /// Empty if nothing can start until a running task finishes.
  std::optional<Start> next();
  void finish(TaskId task);
  bool done() const { return unfinished_ == 0; }

 private:
  struct Node {
    std::vector<TaskId> followers;
    std::size_t waiting_for = 0;
    double chain = 0;
    std::uint64_t memory = 0;
  };

  void settle(std::vector<TaskId> finished, std::vector<TaskId> unblocked);
  std::optional<Start> take(Lane lane);
  int& running(Lane lane) { return running_.at(static_cast<std::size_t>(lane)); }
  auto& ready(Lane lane) { return ready_.at(static_cast<std::size_t>(lane)); }

  const std::vector<Task>& tasks_;
  Capacity capacity_;
  std::vector<Node> nodes_;
  std::array<std::set<std::pair<double, TaskId>>, 3> ready_;
  std::array<int, 3> running_{};
  std::uint64_t memory_used_ = 0;
  int wide_at_hand_ = 0;
  std::size_t unfinished_;
};

}  // namespace matrix
