#include "store/schema.hpp"

#include <SQLiteCpp/SQLiteCpp.h>
#include <fmt/format.h>
#include <sqlite3.h>

#include "model/state.hpp"
#include "system/cache/hash.hpp"

namespace matrix {
namespace {

void digest(sqlite3_context* call, int /*count*/, sqlite3_value** arguments) {
  const void* bytes = sqlite3_value_blob(*arguments);
  if (sqlite3_value_type(*arguments) == SQLITE_NULL) return;
  const std::string name =
      digest_of({static_cast<const char*>(bytes), static_cast<std::size_t>(sqlite3_value_bytes(*arguments))});
  sqlite3_result_text(call, name.c_str(), -1, SQLITE_TRANSIENT);
}

}  // namespace

std::string digest_of(std::string_view text) { return sha256(text).substr(0, 32); }

const Strings& schema_steps() {
  static const Strings steps{
      R"(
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
  )",
      // Each text is stored once. `cells` becomes a view, with the same columns, that can be written to.
      R"(
    CREATE TABLE texts (digest TEXT PRIMARY KEY, text TEXT NOT NULL);
    CREATE TABLE results (
      run       INTEGER NOT NULL REFERENCES runs (id),
      id        TEXT NOT NULL,
      position  INTEGER NOT NULL,
      elsewhere INTEGER NOT NULL,
      extension TEXT NOT NULL,
      torch     TEXT NOT NULL,
      python    TEXT NOT NULL,
      state     TEXT NOT NULL,
      cause     TEXT,
      cell      TEXT,  -- The name in `texts` of the Cell, less what differs from run to run:
      seconds   REAL,
      log       TEXT,
      change    TEXT,
      evidence  TEXT,  -- A digest
      PRIMARY KEY (run, id),
      UNIQUE (run, position)
    );
    ALTER TABLE cells RENAME TO old_cells;
    CREATE VIEW cells AS
      SELECT run, id, position, elsewhere, extension, torch, python, state, cause,
             (SELECT json_set(text, '$.seconds', seconds, '$.log', log, '$.change', change)
              FROM texts WHERE digest = results.cell) AS cell,
             (SELECT text FROM texts WHERE digest = results.evidence) AS evidence
      FROM results;
    CREATE TRIGGER add_cell INSTEAD OF INSERT ON cells BEGIN
      INSERT INTO results (run, id, position, elsewhere, extension, torch, python, state)
        VALUES (NEW.run, NEW.id, NEW.position, NEW.elsewhere, NEW.extension, NEW.torch, NEW.python, '');
      UPDATE cells SET state = NEW.state, cause = NEW.cause, cell = NEW.cell, evidence = NEW.evidence
        WHERE run = NEW.run AND id = NEW.id;
    END;
    -- A cell's text is named without digest(), so that any SQLite client can still edit a cell.
    CREATE VIEW steady_cells AS SELECT run, id, '' AS stem, '' AS text FROM results WHERE 0;
    CREATE TRIGGER add_steady_cell INSTEAD OF INSERT ON steady_cells BEGIN
      INSERT INTO texts SELECT NEW.stem || hex(randomblob(6)), NEW.text WHERE NOT EXISTS
        (SELECT 1 FROM texts WHERE digest BETWEEN NEW.stem AND NEW.stem || '~' AND text = NEW.text);
      UPDATE results
        SET cell = (SELECT digest FROM texts WHERE digest BETWEEN NEW.stem AND NEW.stem || '~' AND text = NEW.text)
        WHERE run = NEW.run AND id = NEW.id;
    END;
    CREATE TRIGGER set_cell INSTEAD OF UPDATE OF state, cause, cell ON cells BEGIN
      INSERT INTO steady_cells SELECT NEW.run, NEW.id, NEW.id || ' ' || length(steady) || ' ', steady
        FROM (SELECT json_remove(NEW.cell, '$.seconds', '$.log', '$.change') AS steady);
      UPDATE results
        SET state = NEW.state, cause = NEW.cause,
            seconds = coalesce(json_extract(NEW.cell, '$.seconds'), 0),
            log = coalesce(json_extract(NEW.cell, '$.log'), ''),
            change = coalesce(json_extract(NEW.cell, '$.change'), '')
        WHERE run = NEW.run AND id = NEW.id;
    END;
    CREATE TRIGGER set_evidence INSTEAD OF UPDATE OF evidence ON cells BEGIN
      INSERT OR IGNORE INTO texts SELECT digest(NEW.evidence), NEW.evidence WHERE NEW.evidence NOT NULL;
      UPDATE results SET evidence = digest(NEW.evidence) WHERE run = NEW.run AND id = NEW.id;
    END;
    CREATE TRIGGER drop_cell INSTEAD OF DELETE ON cells BEGIN
      DELETE FROM results WHERE run = OLD.run AND id = OLD.id;
    END;
    INSERT INTO cells SELECT * FROM old_cells;
    DROP TABLE old_cells;

    -- From here on, `runs.lock` is a digest.
    INSERT OR IGNORE INTO texts SELECT digest(lock), lock FROM runs;
    UPDATE runs SET lock = digest(lock);
  )"};
  return steps;
}

std::size_t schema_version(SQLite::Database& database) {
  return database.execAndGet("PRAGMA user_version").getUInt();
}

void migrate(SQLite::Database& database, const Strings& steps) {
  sqlite3_create_function(database.getHandle(), "digest", 1,
                          SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS, nullptr, digest, nullptr,
                          nullptr);
  const std::size_t version = schema_version(database);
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
  if (version > 0) shrink(database);
}

void shrink(SQLite::Database& database) {
  // It takes room for a copy. Without that, the free pages serve later runs.
  database.tryExec("VACUUM");
}

}  // namespace matrix
