#include "store/store.hpp"

#include <SQLiteCpp/SQLiteCpp.h>
#include <SQLiteCpp/Savepoint.h>
#include <SQLiteCpp/VariadicBind.h>
#include <fmt/format.h>
#include <sqlite3.h>

#include <algorithm>
#include <optional>

#include "history/comparison.hpp"
#include "model/json.hpp"
#include "store/cell_writer.hpp"
#include "store/schema.hpp"
#include "system/cache/lock.hpp"
#include "system/files/own_path.hpp"

namespace matrix {
namespace {

constexpr int busy_timeout_ms = 120'000;
/// Shared by every process that has added a run, for as long as it lives.
constexpr const char* running_lock = "running.lock";

State state_in(const SQLite::Column& column) {
  const auto found = std::ranges::find(all_states, std::string_view(column.getText()),
                                       [](State state) { return to_string(state); });
  return found == all_states.end() ? State::error : *found;
}

std::vector<std::int64_t> ids_from(SQLite::Statement& query) {
  std::vector<std::int64_t> ids;
  while (query.executeStep()) ids.push_back(query.getColumn(0).getInt64());
  return ids;
}

std::unique_ptr<SQLite::Database> open_database(const fs::path& file) {
  return std::make_unique<SQLite::Database>(file.string(), SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE,
                                            busy_timeout_ms);
}

/// Opens a database for reading. It opens a copy in `aside` if the database needs a migration, since an older
/// matrix may still use it, or if SQLite cannot create its helper files in that folder.
std::unique_ptr<SQLite::Database> open_to_read(const fs::path& file, std::optional<ScratchFolder>& aside) {
  auto database = open_database(file);
  std::size_t version = 0;
  try {
    version = schema_version(*database);
  } catch (const SQLite::Exception& failure) {
    if (failure.getErrorCode() != SQLITE_CANTOPEN && failure.getErrorCode() != SQLITE_READONLY) throw;
    const fs::path copy = aside.emplace() / file.filename();
    for (const char* suffix : {"", "-wal"}) {
      if (!fs::exists(file.string() + suffix)) continue;
      fs::copy_file(file.string() + suffix, copy.string() + suffix);
      fs::permissions(copy.string() + suffix, fs::perms::owner_write, fs::perm_options::add);
    }
    return open_database(copy);
  }
  if (version == 0 || version >= schema_steps().size()) return database;
  const fs::path copy = aside.emplace() / file.filename();
  SQLite::Statement write(*database, "VACUUM INTO ?");
  write.bind(1, copy.string());
  write.exec();
  return open_database(copy);
}

}  // namespace

Store::Store(const fs::path& state, Open mode, Secrets secrets)
    : state_(state), secrets_(std::move(secrets)) {
  const fs::path file = file_in(state);
  if (mode == Open::existing && !fs::exists(file)) {
    throw BadInput(
        fmt::format("no run is stored in {}; start with `matrix run FILE`, or give --state", state.string()));
  }
  try {
    // SQLite does not wait for others while it changes a new file's journal mode.
    std::optional<FileLock> turn;
    if (mode == Open::create) turn.emplace(state / "open.lock", FileLock::Mode::exclusive);
    // Only `.matrix` gets a .gitignore, since another folder may hold the user's own files.
    if (mode == Open::create && state.filename() == ".matrix" && !fs::exists(file) &&
        is_vacant(state / ".gitignore"))
      write_file(state / ".gitignore", "*\n");
    database_ = mode == Open::create ? open_database(file) : open_to_read(file, aside_);
    migrate(*database_, schema_steps());
    database_->exec("PRAGMA synchronous = NORMAL");
  } catch (const SQLite::Exception& failure) {
    const std::string reason = fmt::format("cannot use {}: {}", file.string(), failure.what());
    if (failure.getErrorCode() == SQLITE_FULL || failure.getErrorCode() == SQLITE_IOERR)
      throw InfrastructureError(State::error, reason);
    throw BadInput(reason);
  }
}

Store::~Store() = default;

CellWriter& Store::writer() {
  if (!writer_) writer_ = std::make_unique<CellWriter>(*database_);
  return *writer_;
}

RunInfo Store::add_run(Run run, const Lock& lock, const std::vector<bool>& elsewhere) {
  const std::scoped_lock guard(mutex_);
  running_ = std::make_unique<FileLock>(state_ / running_lock, FileLock::Mode::shared);
  SQLite::Transaction transaction(*database_);
  SQLite::Statement header(*database_, "INSERT INTO runs (name, started, info, lock) VALUES (?, ?, '', '')");
  header.bind(1, secrets_.mask_identity(run.info.name));
  header.bind(2, run.info.started);
  header.exec();
  run.info.id = database_->getLastInsertRowid();
  update_run(run.info, lock);

  std::int64_t position = 0;
  for (const Cell& cell : run.cells) {
    writer().add(run.info.id, {cell, secrets_},
                 {position, !elsewhere.empty() && elsewhere.at(position),
                  secrets_.mask_identity(cell.extension), secrets_.mask_identity(cell.torch), cell.python});
    ++position;
  }
  transaction.commit();
  return run.info;
}

void Store::update_run(const RunInfo& info, const Lock& lock) {
  const std::scoped_lock guard(mutex_);
  // One transaction, or `drop_runs` could take the text before the run names it.
  SQLite::Savepoint whole(*database_, "run");
  const std::string lock_text = mask_json(secrets_, to_json_text(lock));
  SQLite::Statement keep(*database_, "INSERT OR IGNORE INTO texts VALUES (digest(?1), ?1)");
  keep.bind(1, lock_text);
  keep.exec();
  SQLite::Statement update(*database_,
                           "UPDATE runs SET info = ?, lock = digest(?), scope = ?4 WHERE id = ?3");
  update.bind(1, mask_json(secrets_, to_json_text(info)));
  update.bind(2, lock_text);
  update.bind(3, info.id);
  if (!info.finished.empty() && !info.shard) update.bind(4, secrets_.mask_identity(scope_of(info)));
  update.exec();
  whole.release();
}

void Store::save_cell(std::int64_t run, const Cell& cell, const Evidence& evidence) {
  const std::string evidence_text = mask_json(secrets_, to_json_text(evidence));
  const StoredCell stored(cell, secrets_);
  const std::scoped_lock guard(mutex_);
  SQLite::Transaction transaction(*database_);
  writer().update(run, stored, evidence_text);
  transaction.commit();
}

void Store::save_changes(const Run& run) {
  const std::scoped_lock guard(mutex_);
  SQLite::Transaction transaction(*database_);
  SQLite::Statement update(*database_, "UPDATE results SET change = ? WHERE run = ? AND id = ?");
  for (const Cell& cell : run.cells) {
    if (cell.change.empty()) continue;
    SQLite::bind(update, cell.change, run.info.id, cell.id);
    update.exec();
    update.reset();
  }
  transaction.commit();
}

void Store::save_dates(const Run& run) {
  const std::scoped_lock guard(mutex_);
  SQLite::Transaction transaction(*database_);
  SQLite::Statement update(
      *database_,
      "UPDATE cells SET cell = json_set(cell, '$.failing_since', json(?), '$.last_pass', "
      "json(?), '$.last_failure', json(?)) WHERE run = ? AND id = ?");
  for (const Cell& cell : run.cells) {
    if (!cell.failing_since && !cell.last_pass) continue;
    SQLite::bind(update, to_json_text(cell.failing_since), to_json_text(cell.last_pass),
                 to_json_text(cell.last_failure), run.info.id, cell.id);
    update.exec();
    update.reset();
  }
  transaction.commit();
}

void Store::adopt(std::int64_t run, const Store& other, std::int64_t other_run,
                  const std::function<void(Cell&)>& visit) {
  const std::scoped_lock guard(mutex_, other.mutex_);
  SQLite::Statement query(*other.database_,
                          "SELECT cell, evidence FROM cells WHERE run = ? AND NOT elsewhere");
  query.bind(1, other_run);
  SQLite::Transaction transaction(*database_);
  while (query.executeStep()) {
    auto cell = from_json_text<Cell>(query.getColumn(0).getText());
    visit(cell);
    writer().update(run, {std::move(cell), secrets_}, query.getColumn(1).getString());
  }
  transaction.commit();
}

void Store::drop_runs(const std::vector<std::int64_t>& runs) {
  const std::scoped_lock guard(mutex_);
  SQLite::Transaction transaction(*database_);
  for (const std::int64_t run : runs)
    database_->exec(fmt::format("DELETE FROM results WHERE run = {0}; DELETE FROM runs WHERE id = {0}", run));
  database_->exec(
      "DELETE FROM texts WHERE digest NOT IN (SELECT lock FROM runs UNION SELECT cell FROM results "
      "UNION SELECT evidence FROM results WHERE evidence NOT NULL)");
  transaction.commit();
  shrink(*database_);
}

bool Store::is_in_use() const { return !FileLock(state_ / running_lock).try_lock(FileLock::Mode::exclusive); }

std::int64_t Store::find_run(const std::string& text) const {
  const std::scoped_lock guard(mutex_);
  SQLite::Statement query(*database_,
                          "SELECT max(id) FROM runs WHERE ?1 IN ('', 'latest', CAST(id AS TEXT))");
  query.bind(1, text);
  if (!query.executeStep() || query.getColumn(0).isNull()) {
    throw BadInput(
        fmt::format("there is no run {}in {}", text.empty() ? "" : text + " ", file_in(state_).string()));
  }
  return query.getColumn(0).getInt64();
}

std::string Store::run_column(std::int64_t run, const char* query) const {
  const std::scoped_lock guard(mutex_);
  SQLite::Statement statement(*database_, query);
  statement.bind(1, run);
  if (!statement.executeStep()) throw BadInput(fmt::format("there is no run {}", run));
  return statement.getColumn(0).getString();
}

RunInfo Store::info(std::int64_t run) const {
  return from_json_text<RunInfo>(run_column(run, "SELECT info FROM runs WHERE id = ?"));
}

Lock Store::lock(std::int64_t run) const {
  return from_json_text<Lock>(
      run_column(run, "SELECT text FROM runs JOIN texts ON digest = lock WHERE id = ?"));
}

Run Store::load(std::int64_t run) const {
  const std::scoped_lock guard(mutex_);
  Run result{info(run)};
  SQLite::Statement query(*database_,
                          "SELECT cell FROM cells WHERE run = ? AND NOT elsewhere ORDER BY position");
  query.bind(1, run);
  while (query.executeStep()) result.cells.push_back(from_json_text<Cell>(query.getColumn(0).getText()));
  return result;
}

Cell Store::cell(std::int64_t run, const std::string& id) const {
  const std::scoped_lock guard(mutex_);
  SQLite::Statement query(*database_, "SELECT cell FROM cells WHERE run = ? AND id = ?");
  SQLite::bind(query, run, id);
  if (!query.executeStep()) throw BadInput(fmt::format("run {} has no cell '{}'", run, id));
  return from_json_text<Cell>(query.getColumn(0).getText());
}

std::optional<Evidence> Store::evidence(std::int64_t run, const std::string& cell) const {
  const std::scoped_lock guard(mutex_);
  SQLite::Statement query(*database_,
                          "SELECT evidence FROM cells WHERE run = ? AND id = ? AND evidence NOT NULL");
  query.bind(1, run);
  query.bind(2, cell);
  if (!query.executeStep()) return std::nullopt;
  return from_json_text<Evidence>(query.getColumn(0).getText());
}

std::optional<std::int64_t> Store::newest_run_with(const std::string& pattern) const {
  const std::scoped_lock guard(mutex_);
  SQLite::Statement query(*database_, "SELECT run, id FROM cells WHERE NOT elsewhere ORDER BY run DESC");
  while (query.executeStep()) {
    if (matches(pattern, query.getColumn(1).getString())) return query.getColumn(0).getInt64();
  }
  return std::nullopt;
}

std::vector<std::int64_t> Store::newest_runs(int most) const {
  const std::scoped_lock guard(mutex_);
  SQLite::Statement query(*database_, "SELECT id FROM runs ORDER BY id DESC LIMIT ?");
  query.bind(1, most > 0 ? most : -1);
  return ids_from(query);
}

RunSummary Store::summary(std::int64_t run) const {
  const std::scoped_lock guard(mutex_);
  RunSummary summary{info(run)};
  SQLite::Statement query(*database_,
                          "SELECT state, count(*) FROM cells WHERE run = ? AND NOT elsewhere GROUP BY state");
  query.bind(1, run);
  while (query.executeStep()) summary.states[state_in(query.getColumn(0))] = query.getColumn(1).getUInt();
  return summary;
}

std::vector<std::int64_t> Store::runs_before(const RunInfo& info, int most) const {
  const std::scoped_lock guard(mutex_);
  // What came after the night that is replayed is not its past.
  SQLite::Statement query(*database_,
                          "SELECT id FROM runs WHERE id < ? AND name = ? AND scope IN ('', ?) "
                          "AND (NOT ? OR json_extract(info, '$.resolved') <= ?) ORDER BY id DESC LIMIT ?");
  SQLite::bind(query, info.id, info.name, scope_of(info), info.replay ? 1 : 0, info.resolved, most);
  return ids_from(query);
}

std::vector<std::int64_t> Store::all_runs_before(const RunInfo& info) const {
  const std::scoped_lock guard(mutex_);
  std::vector<std::int64_t> runs = runs_before(info, -1);
  SQLite::Statement query(*database_, "SELECT id FROM runs WHERE id < ? AND name = ? AND scope IS NULL");
  SQLite::bind(query, info.id, info.name);
  for (const std::int64_t id : ids_from(query)) {
    const RunInfo unfinished = this->info(id);
    if (!unfinished.shard && contains(Strings{"", scope_of(info)}, scope_of(unfinished)) &&
        (!info.replay || unfinished.resolved <= info.resolved))
      runs.push_back(id);
  }
  std::ranges::sort(runs, std::greater());
  return runs;
}

std::vector<std::int64_t> Store::runs_with_lock_of(std::int64_t run) const {
  const std::scoped_lock guard(mutex_);
  SQLite::Statement query(*database_,
                          "SELECT id FROM runs WHERE id < ?1 AND (name, scope, lock) = "
                          "(SELECT name, scope, lock FROM runs WHERE id = ?1) ORDER BY id DESC");
  query.bind(1, run);
  return ids_from(query);
}

PastRun Store::past(std::int64_t run, bool details) const {
  const std::scoped_lock guard(mutex_);
  PastRun result{info(run)};
  SQLite::Statement query(*database_,
                          "SELECT id, extension, torch, state, cause, "
                          "CASE WHEN ?2 AND (state = 'fail' OR instr(cell, ':\"passed\"')) THEN "
                          "json_remove(cell, '$.warnings', '$.excerpt') END "
                          "FROM cells WHERE run = ?1 AND NOT elsewhere ORDER BY position");
  SQLite::bind(query, run, details ? 1 : 0);
  while (query.executeStep()) {
    result.cells.push_back(query.isColumnNull(5)
                               ? PastCell{query.getColumn(0).getText(), query.getColumn(1).getText(),
                                          query.getColumn(2).getText(), state_in(query.getColumn(3)),
                                          parse_cause_id(query.getColumn(4).getText())}
                               : as_past_cell(from_json_text<Cell>(query.getColumn(5).getText())));
  }
  return result;
}

std::vector<Cell> Store::outline(std::int64_t run) const {
  const std::scoped_lock guard(mutex_);
  SQLite::Statement query(*database_,
                          "SELECT id, extension, torch, python FROM cells WHERE run = ? ORDER BY position");
  query.bind(1, run);
  std::vector<Cell> cells;
  while (query.executeStep()) {
    cells.push_back({query.getColumn(0).getText(), query.getColumn(1).getText(), query.getColumn(2).getText(),
                     query.getColumn(3).getText()});
  }
  return cells;
}

}  // namespace matrix
