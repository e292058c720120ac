#pragma once

#include <functional>

#include "engine/scheduler.hpp"
#include "model/event.hpp"

namespace matrix {

/// Does the tasks on threads, in the Scheduler's order. Once a task throws, no more start, and the exception
/// comes out here when the running ones have ended.
void run_tasks(const std::vector<Task>& tasks, Capacity capacity, const Listener& listener);

/// Calls `work` with each number below `count`, on up to `at_once` threads.
void for_each_index(std::size_t count, int at_once, const std::function<void(std::size_t)>& work);

}  // namespace matrix
