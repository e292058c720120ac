#include "store/store.hpp"

#include <SQLiteCpp/SQLiteCpp.h>
#include <gtest/gtest.h>

#include <thread>

#include "store/schema.hpp"

namespace matrix {
namespace {

matrix::Run run_of(int cells) {
  matrix::Run run{{.name = "test"}};
  for (int i = 0; i < cells; ++i) run.cells.push_back({.id = "'; DROP TABLE cells; --" + std::to_string(i)});
  return run;
}

TEST(Store, KeepsEveryCellThatThreadsSave) {
  const ScratchFolder folder;
  Store store(folder.path(), Store::Open::create);
  const matrix::Run run = run_of(16);
  const std::int64_t id = store.add_run(run, {}).id;
  std::vector<std::jthread> threads;
  threads.reserve(run.cells.size());
  for (const Cell& cell : run.cells) {
    threads.emplace_back(
        [&] { store.save_cell(id, {.id = cell.id, .state = State::pass}, {.output = cell.id}); });
  }
  threads.clear();
  EXPECT_EQ(store.summary(id).states, (std::map<State, std::size_t>{{State::pass, 16}}));
  for (const Cell& cell : run.cells)
    EXPECT_EQ(store.evidence(id, cell.id).value_or(Evidence()).output, cell.id);
}

TEST(Store, MigratesWholeOrNotAtAll) {
  const ScratchFolder folder;
  Store(folder.path(), Store::Open::create).add_run(run_of(3), {});
  SQLite::Database database(Store::file_in(folder.path()).string(), SQLite::OPEN_READWRITE);
  Strings steps = schema_steps();
  append(steps, {"DELETE FROM cells WHERE position = 0", "NOT SQL"});
  EXPECT_THROW(migrate(database, steps), SQLite::Exception);
  EXPECT_EQ(Store(folder.path(), Store::Open::existing).load(1).cells.size(), 3);
  steps.pop_back();
  migrate(database, steps);
  EXPECT_EQ(database.execAndGet("SELECT count(*) FROM cells").getInt(), 2);
  EXPECT_THROW(Store(folder.path(), Store::Open::existing), BadInput);
}

}  // namespace
}  // namespace matrix
