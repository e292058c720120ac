#include "store/store.hpp"

#include <SQLiteCpp/SQLiteCpp.h>
#include <SQLiteCpp/VariadicBind.h>
#include <gtest/gtest.h>

#include <thread>

#include "model/json.hpp"
#include "store/retention.hpp"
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

TEST(Store, TakesOverEveryFieldOfVersion1AndEachTextOnce) {
  const ScratchFolder folder;
  const Cell cell{.id = "a",
                  .state = State::fail,
                  .change = "new",
                  .cause = Cause{CauseId::crash},
                  .log = "/é \"1\"",
                  .seconds = 0.07};
  const std::string evidence = to_json_text(Evidence{.output = std::string(100'000, 'x')});
  const std::string lock = to_json_text(Lock{.hashes = {{"url", "hash"}}});
  const std::string file = Store::file_in(folder.path());
  {
    SQLite::Database old(file, SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE);
    migrate(old, {schema_steps().front()});
    for (int run = 1; run <= 20; ++run) {
      SQLite::Statement header(old, "INSERT INTO runs VALUES (?, 'test', '', '', ?, ?)");
      SQLite::bind(header, run, to_json_text(RunInfo{.id = run, .name = "test"}), lock);
      header.exec();
      SQLite::Statement cells(
          old,
          "INSERT INTO cells VALUES (?1, 'a', 0, 0, 'e', 't', 'p', 'fail', 'crash', ?2, ?3), "
          "(?1, 'b', 1, 1, 'e', 't', 'p', 'not-run', NULL, ?2, NULL)");
      SQLite::bind(cells, run, to_json_text(cell), evidence);
      cells.exec();
    }
  }
  const std::string before = read_file(file);
  for (const Store::Open mode : {Store::Open::existing, Store::Open::create}) {
    EXPECT_TRUE(read_file(file) == before);
    const Store store(folder.path(), mode);
    EXPECT_EQ(store.newest_runs().size(), 20);
    ASSERT_EQ(store.load(7).cells.size(), 1);
    EXPECT_EQ(to_json_text(store.load(7).cells[0]), to_json_text(cell));
    EXPECT_EQ(store.past(7).cells[0].cause, CauseId::crash);
    EXPECT_EQ(store.outline(7).size(), 2);
    EXPECT_TRUE(to_json_text(store.evidence(7, "a").value_or(Evidence())) == evidence);
    EXPECT_FALSE(store.evidence(7, "b"));
    EXPECT_EQ(to_json_text(store.lock(7)), lock);
  }
  EXPECT_LT(fs::file_size(file), before.size() / 10);
}

TEST(Store, KeepsARunThatIsUnderWayButNotOneThatWasKilled) {
  const ScratchFolder folder;
  Store pruner(folder.path(), Store::Open::create);
  {
    Store runner(folder.path(), Store::Open::create);
    runner.add_run(run_of(1), {});
    EXPECT_EQ(keep_newest(pruner, folder.path(), 0), 0);
  }
  EXPECT_EQ(keep_newest(pruner, folder.path(), 0), 1);
  EXPECT_EQ(pruner.add_run(run_of(1), {}).id, 2);
}

}  // namespace
}  // namespace matrix
