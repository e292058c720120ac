#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>

#include "model/evidence.hpp"
#include "model/history.hpp"
#include "system/files/files.hpp"
#include "text/secrets.hpp"

namespace SQLite {
class Database;
}  // namespace SQLite

namespace matrix {

class FileLock;

class CellWriter;

/// The SQLite database of the runs in one state folder. Threads and processes may share it. Secrets are
/// masked in all that it writes. It throws BadInput if the database cannot be used or lacks a requested run.
class Store {
 public:
  /// `existing` is for reading: it does not migrate an older database, and needs no permission to write.
  enum class Open { create, existing };

  Store(const fs::path& state, Open mode, Secrets secrets = {});
  ~Store();

  /// How many earlier runs a cell's history shows, and a comparison searches for a verdict.
  static constexpr int remembered_runs = 10;

  /// The database of a state folder.
  static fs::path file_in(const fs::path& state) { return state / "matrix.db"; }

  const fs::path& folder() const { return state_; }

  /// Stores a run with all its cells, so that a killed run shows what it never reached, and returns its info
  /// with the new id. The cells marked in `elsewhere` belong to other shards, and only `outline` returns
  /// them.
  RunInfo add_run(Run run, const Lock& lock, const std::vector<bool>& elsewhere = {});
  void update_run(const RunInfo& info, const Lock& lock);
  void save_cell(std::int64_t run, const Cell& cell, const Evidence& evidence);
  /// Stores each cell's `change`, the result of comparing it with earlier runs.
  void save_changes(const Run& run);
  /// Stores since when each cell has failed and when it last passed, so that these outlast older runs.
  void save_dates(const Run& run);
  /// Copies the cells of `other_run` in another store, with their evidence, into `run`. `visit` may alter
  /// each cell first.
  void adopt(std::int64_t run, const Store& other, std::int64_t other_run,
             const std::function<void(Cell&)>& visit);
  /// Deletes these runs, and the stored texts that no other run uses.
  void drop_runs(const std::vector<std::int64_t>& runs);
  /// Whether a process that has added a run is still alive.
  bool is_in_use() const;

  /// Returns the id of the run that `text` names: a number, or "latest" or "" for the newest run.
  std::int64_t find_run(const std::string& text) const;
  RunInfo info(std::int64_t run) const;
  Run load(std::int64_t run) const;
  /// Loads the one cell of a run that has this id.
  Cell cell(std::int64_t run, const std::string& id) const;
  /// Returns the versions, commits and hashes that the run resolved.
  Lock lock(std::int64_t run) const;
  /// Returns what was recorded for the cell with this id, or nothing if it has no evidence.
  std::optional<Evidence> evidence(std::int64_t run, const std::string& cell) const;
  /// The newest run with a cell whose id is, or matches, `pattern`.
  std::optional<std::int64_t> newest_run_with(const std::string& pattern) const;

  /// Returns the ids of the newest `most` runs, newest first, or of all runs if `most` is 0.
  std::vector<std::int64_t> newest_runs(int most = 0) const;
  /// Returns a run's info and the number of its cells in each state.
  RunSummary summary(std::int64_t run) const;
  /// Returns up to `most` earlier runs that can be a baseline for the run `info`, newest first.
  std::vector<std::int64_t> runs_before(const RunInfo& info, int most) const;
  /// Returns every earlier run whose verdicts count for the run `info`, newest first. Unlike a baseline, such
  /// a run may be unfinished.
  std::vector<std::int64_t> all_runs_before(const RunInfo& info) const;
  /// The earlier runs of the same name and scope that have the same lock, newest first.
  std::vector<std::int64_t> runs_with_lock_of(std::int64_t run) const;
  /// Loads only what a comparison needs of a run's cells. If `details` is false it is quicker, and leaves
  /// out each cell's `also`, `failed_probes` and `passed_tests`.
  PastRun past(std::int64_t run, bool details = true) const;
  /// Returns every cell of the whole grid, other shards' cells included, in the state `not-run`.
  std::vector<Cell> outline(std::int64_t run) const;

 private:
  CellWriter& writer();
  std::string run_column(std::int64_t run, const char* query) const;

  fs::path state_;
  Secrets secrets_;
  std::optional<ScratchFolder> aside_;  ///< Holds the database when a temporary copy is read.
  /// A shared lock that tells other processes that a run is under way.
  std::unique_ptr<FileLock> running_;
  mutable std::recursive_mutex mutex_;
  std::unique_ptr<SQLite::Database> database_;
  /// The writer is kept, since compiling its statements takes as long as running them.
  std::unique_ptr<CellWriter> writer_;
};

}  // namespace matrix
