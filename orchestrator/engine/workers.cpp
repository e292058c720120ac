#include "engine/workers.hpp"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <thread>

namespace matrix {

void run_tasks(const std::vector<Task>& tasks, Capacity capacity, const Listener& listener) {
  Scheduler scheduler(tasks, capacity);
  std::mutex mutex;
  std::condition_variable changed;
  std::exception_ptr failure;

  const auto work = [&] {
    std::unique_lock lock(mutex);
    while (!failure && !scheduler.done()) {
      const auto start = scheduler.next();
      if (!start) {
        changed.wait(lock);
        continue;
      }
      // There may be more to start; each worker that finds some wakes the next.
      changed.notify_one();
      const Task& task = tasks[start->task];
      listener({Event::Kind::started, start->task, task.label});
      lock.unlock();
      std::string result;
      std::exception_ptr thrown;
      try {
        result = task.work(start->cores);
      } catch (...) {
        thrown = std::current_exception();
      }
      lock.lock();
      listener({Event::Kind::finished, start->task, result});
      if (!thrown) scheduler.finish(start->task);
      if (!failure) failure = thrown;
    }
    changed.notify_all();
  };
  {
    std::vector<std::jthread> workers(
        std::min<std::size_t>(tasks.size(), capacity.cores + capacity.connections));
    for (std::jthread& worker : workers) worker = std::jthread(work);
  }
  if (failure) std::rethrow_exception(failure);
}

void for_each_index(std::size_t count, int at_once, const std::function<void(std::size_t)>& work) {
  std::vector<Task> tasks(count);
  for (std::size_t index = 0; index < count; ++index) {
    tasks[index].work = [&work, index](int /*cores*/) {
      work(index);
      return std::string();
    };
  }
  run_tasks(tasks, {.connections = at_once}, [](const Event&) {});
}

}  // namespace matrix
