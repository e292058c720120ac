#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <atomic>
#include <thread>

#include "engine/memo.hpp"
#include "engine/shards.hpp"
#include "engine/workers.hpp"

namespace matrix {
namespace {

std::vector<Task> random_tasks() {
  std::vector<Task> tasks(*rc::gen::inRange<std::size_t>(0, 30));
  for (TaskId id = 0; id < tasks.size(); ++id) {
    tasks[id].pool = *rc::gen::element(Pool::network, Pool::core, Pool::core, Pool::alone);
    tasks[id].memory = *rc::gen::inRange<std::uint64_t>(0, 12);
    for (TaskId earlier = 0; earlier < id; ++earlier) {
      if (*rc::gen::resize(100, rc::gen::inRange(0, 8)) == 0) tasks[id].after.push_back(earlier);
    }
  }
  return tasks;
}

RC_GTEST_PROP(Scheduler, KeepsOrderAndLimitsAndFinishes, ()) {
  const std::vector<Task> tasks = random_tasks();
  Scheduler scheduler(tasks, {.cores = 2, .connections = 3, .memory = 10});
  std::vector<TaskId> running;
  std::set<TaskId> finished;
  while (!scheduler.done()) {
    while (const auto start = scheduler.next()) {
      for (const TaskId earlier : tasks[start->task].after) RC_ASSERT(finished.contains(earlier));
      running.push_back(start->task);
    }
    std::map<Pool, int> lanes;
    std::uint64_t memory = 0;
    int users = 0;
    for (const TaskId id : running) {
      ++lanes[tasks[id].pool];
      memory += tasks[id].memory;
      users += tasks[id].memory > 0 ? 1 : 0;
    }
    RC_ASSERT(!running.empty());
    RC_ASSERT(lanes[Pool::core] <= 2 && lanes[Pool::network] <= 3);
    RC_ASSERT(lanes[Pool::alone] == 0 || running.size() == 1U);
    RC_ASSERT(memory <= 10U || users == 1);
    const TaskId id = *rc::gen::elementOf(running);
    std::erase(running, id);
    RC_ASSERT(finished.insert(id).second);
    scheduler.finish(id);
  }
  RC_ASSERT(finished.size() == tasks.size());
}

TEST(Scheduler, StartsTheLongestChainFirst) {
  const std::vector<Task> tasks{{.cost = 50}, {.cost = 1}, {.after = {1}, .cost = 60}};
  EXPECT_EQ(Scheduler(tasks, {}).next().value_or(Scheduler::Start{}).task, 1);
}

RC_GTEST_PROP(Workers, SeeWhatEarlierTasksWrote, ()) {
  std::vector<Task> tasks = random_tasks();
  std::vector<int> runs(tasks.size());
  for (TaskId id = 0; id < tasks.size(); ++id) {
    tasks[id].work = [&, id](int /*cores*/) {
      const bool is_due = std::ranges::all_of(tasks[id].after, [&](TaskId one) { return runs[one] == 1; });
      runs[id] += is_due ? 1 : 100;
      return std::string("done");
    };
  }
  std::size_t endings = 0;
  run_tasks(tasks, {.cores = 4}, [&](const Event& event) { endings += event.text == "done" ? 1 : 0; });
  RC_ASSERT(runs == std::vector<int>(tasks.size(), 1));
  RC_ASSERT(endings == tasks.size());
}

TEST(Workers, StartNothingAfterAnException) {
  bool started = false;
  const auto fail = [](int /*cores*/) -> std::string { throw BadInput("no"); };
  const auto follow = [&](int /*cores*/) { return std::string((started = true) ? "ran" : ""); };
  EXPECT_THROW(run_tasks({{.work = fail}, {.after = {0}, .work = follow}}, {}, [](const Event&) {}),
               BadInput);
  EXPECT_FALSE(started);
}

TEST(Memo, MakesEachValueOnceAmongThreads) {
  Memo<int, int> memo;
  std::atomic<int> made = 0;
  std::vector<std::jthread> threads(8);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (int key = 0; key < 100; ++key) {
        EXPECT_EQ(memo.get(key, [&] { return ++made > 0 ? key : -1; }), key);
      }
    });
  }
  threads.clear();
  EXPECT_EQ(made, 100);
}

RC_GTEST_PROP(Shards, AreAllUsedAndRepeatNoTorchWhileThereAreEnough, ()) {
  Grid grid{Table<Column>(*rc::gen::inRange<std::size_t>(1, 9)),
            Table<Row>(*rc::gen::inRange<std::size_t>(1, 9))};
  for (const RowId row : grid.rows.ids()) {
    for (const ColumnId column : grid.columns.ids()) grid.slots.push_back({row, column});
  }
  const auto count = *rc::gen::inRange<std::size_t>(1, 20);
  const std::vector<int> dealt = assign_shards(grid, static_cast<int>(count));
  std::set<std::pair<int, ColumnId>> installs;
  for (std::size_t place = 0; place < dealt.size(); ++place)
    installs.emplace(dealt[place], grid.slots[place].column);
  const std::size_t used = std::min(count, grid.slots.size());
  RC_ASSERT(std::set(dealt.begin(), dealt.end()).size() == used);
  RC_ASSERT(std::ranges::max(dealt) == static_cast<int>(used));
  RC_ASSERT(installs.size() == std::max(used, grid.columns.size()));
}

}  // namespace
}  // namespace matrix
