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
  settle({}, std::move(unblocked));
}

void Scheduler::settle(std::vector<TaskId> finished, std::vector<TaskId> unblocked) {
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
        ready(task.lane).emplace(-nodes_[id].chain, id);
        wide_at_hand_ += task.wide ? 1 : 0;
      }
    }
  }
}

std::optional<Scheduler::Start> Scheduler::take(Lane lane) {
  if (ready(lane).empty()) return std::nullopt;
  const TaskId id = ready(lane).begin()->second;
  const Task& task = tasks_[id];
  const std::uint64_t room = capacity_.memory - std::min(memory_used_, capacity_.memory);
  // A task that fits nowhere still runs, by itself: it may need less than we think.
  if (task.memory > room && memory_used_ > 0) return std::nullopt;
  std::uint64_t cores = task.wide ? capacity_.cores / wide_at_hand_ : 1;
  if (task.memory > 0) cores = std::min(cores, room / task.memory);
  cores = std::max<std::uint64_t>(cores, 1);
  nodes_[id].memory = task.memory * cores;
  memory_used_ += nodes_[id].memory;
  ready(lane).erase(ready(lane).begin());
  ++running(lane);
  return Start{id, static_cast<int>(cores)};
}

std::optional<Scheduler::Start> Scheduler::next() {
  if (running(Lane::alone) > 0) return std::nullopt;
  if (running(Lane::core) < capacity_.cores) {
    if (const auto start = take(Lane::core)) return start;
  }
  if (running(Lane::network) < capacity_.connections) {
    if (const auto start = take(Lane::network)) return start;
  }
  return running(Lane::core) + running(Lane::network) == 0 ? take(Lane::alone) : std::nullopt;
}

void Scheduler::finish(TaskId task) {
  --running(tasks_[task].lane);
  memory_used_ -= nodes_[task].memory;
  wide_at_hand_ -= tasks_[task].wide ? 1 : 0;
  settle({task}, {});
}

}  // namespace matrix
