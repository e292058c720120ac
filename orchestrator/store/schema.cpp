#include "store/schema.hpp"

#include <SQLiteCpp/SQLiteCpp.h>
#include <fmt/format.h>

#include "model/state.hpp"

namespace matrix {

const Strings& schema_steps() {
  static const Strings steps{R"(
    CREATE TABLE runs (
      id      INTEGER PRIMARY KEY AUTOINCREMENT,
      name    TEXT NOT NULL,
      started TEXT NOT NULL,
      scope   TEXT,           -- See scope_of(); null while it cannot be a baseline
      info    TEXT NOT NULL,  -- JSON: RunInfo
      lock    TEXT NOT NULL   -- JSON: the resolved plan
    );
    CREATE TABLE cells (
      run       INTEGER NOT NULL REFERENCES runs (id),
      id        TEXT NOT NULL,
      position  INTEGER NOT NULL,
      elsewhere INTEGER NOT NULL,  -- It is another shard's
      extension TEXT NOT NULL,
      torch     TEXT NOT NULL,
      python    TEXT NOT NULL,
      state     TEXT NOT NULL,
      cause     TEXT,
      cell      TEXT NOT NULL,  -- JSON: Cell
      evidence  TEXT,           -- JSON: Evidence
      PRIMARY KEY (run, id)
    );
    CREATE UNIQUE INDEX cells_in_order ON cells (run, position);
  )"};
  return steps;
}

void migrate(SQLite::Database& database, const Strings& steps) {
  const auto version = static_cast<std::size_t>(database.execAndGet("PRAGMA user_version").getInt64());
  if (version > steps.size()) {
    throw BadInput(
        fmt::format("{} is from a newer matrix (schema {}; this one reads up to {}); upgrade matrix",
                    database.getFilename(), version, steps.size()));
  }
  if (version == steps.size()) return;
  if (version == 0 && database.execAndGet("SELECT count(*) FROM sqlite_master").getInt() > 0) {
    throw BadInput(database.getFilename() + " is not a database of matrix");
  }
  database.exec("PRAGMA journal_mode = WAL");
  SQLite::Transaction transaction(database);
  for (std::size_t step = version; step < steps.size(); ++step) database.exec(steps[step]);
  database.exec(fmt::format("PRAGMA user_version = {}", steps.size()));
  transaction.commit();
}

}  // namespace matrix
