#include "engine/scheduler.hpp"

#include <algorithm>
#include <utility>

namespace matrix {

Scheduler::Scheduler(const std::vector<Task>& tasks, Capacity capacity)
    : tasks_(tasks), capacity_(capacity), nodes_(tasks.size()), unfinished_(tasks.size()) {
  std::vector<TaskId> unblocked;
  for (TaskId id = tasks.size(); id-- > 0;) {
    nodes_[id].chain += tasks[id].cost;
    nodes_[id].waiting_for = tasks[id].after.size();
    if (tasks[id].after.empty()) unblocked.push_back(id);
    for (const TaskId earlier : tasks[id].after) {
      nodes_[earlier].followers.push_back(id);
      nodes_[earlier].chain = std::max(nodes_[earlier].chain, nodes_[id].chain);
    }
  }
  queue_ready({}, std::move(unblocked));
}

void Scheduler::queue_ready(std::vector<TaskId> finished, std::vector<TaskId> unblocked) {
  while (!finished.empty() || !unblocked.empty()) {
    for (const TaskId id : std::exchange(finished, {})) {
      --unfinished_;
      for (const TaskId follower : nodes_[id].followers) {
        if (--nodes_[follower].waiting_for == 0) unblocked.push_back(follower);
      }
    }
    for (const TaskId id : std::exchange(unblocked, {})) {
      const Task& task = tasks_[id];
      if (task.needed && !task.needed()) {
        finished.push_back(id);
      } else {
        ready(task.pool).emplace(-nodes_[id].chain, id);
        multi_core_tasks_ += task.multi_core ? 1 : 0;
      }
    }
  }
}

std::optional<Scheduler::Start> Scheduler::take(Pool pool) {
  if (ready(pool).empty()) return std::nullopt;
  const TaskId id = ready(pool).begin()->second;
  const Task& task = tasks_[id];
  const std::uint64_t room = capacity_.memory - std::min(memory_used_, capacity_.memory);
  // A task that fits nowhere still runs, by itself: it may need less than we think.
  if (task.memory > room && memory_used_ > 0) return std::nullopt;
  std::uint64_t cores = task.multi_core ? capacity_.cores / multi_core_tasks_ : 1;
  if (task.memory > 0) cores = std::min(cores, room / task.memory);
  cores = std::max<std::uint64_t>(cores, 1);
  nodes_[id].memory = task.memory * cores;
  memory_used_ += nodes_[id].memory;
  ready(pool).erase(ready(pool).begin());
  ++running(pool);
  return Start{id, static_cast<int>(cores)};
}

std::optional<Scheduler::Start> Scheduler::next() {
  if (running(Pool::alone) > 0) return std::nullopt;
  if (running(Pool::core) < capacity_.cores) {
    if (const auto start = take(Pool::core)) return start;
  }
  if (running(Pool::network) < capacity_.connections) {
    if (const auto start = take(Pool::network)) return start;
  }
  return running(Pool::core) + running(Pool::network) == 0 ? take(Pool::alone) : std::nullopt;
}

void Scheduler::finish(TaskId task) {
  --running(tasks_[task].pool);
  memory_used_ -= nodes_[task].memory;
  multi_core_tasks_ -= tasks_[task].multi_core ? 1 : 0;
  queue_ready({task}, {});
}

}  // namespace matrix
