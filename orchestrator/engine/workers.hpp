#pragma once

#include "engine/scheduler.hpp"
#include "model/event.hpp"

namespace matrix {

/// Does the tasks on threads, in the Scheduler's order. Once a task throws, no more start, and the exception
/// comes out here when the running ones have ended.
void run_tasks(const std::vector<Task>& tasks, Capacity capacity, const Listener& listener);

}  // namespace matrix
