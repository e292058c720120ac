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

/// The runs of one state folder, in SQLite. Threads and processes may share it. Secrets are masked in all
/// that it writes. A database that cannot be used, or a run that is not in it, is a BadInput.
class Store {
 public:
  /// `existing` is for reading: it leaves a folder of an older matrix as it is, and needs no right to write.
  enum class Open { create, existing };

  Store(const fs::path& state, Open mode, Secrets secrets = {});
  ~Store();

  /// How many earlier runs a cell's history shows, and a comparison searches for a verdict.
  static constexpr int remembered_runs = 10;

  /// The database of a state folder.
  static fs::path file_in(const fs::path& state) { return state / "matrix.db"; }

  /// Stores a run with all its cells, so that a killed run shows what it never reached, and gives it its id.
  /// The cells that `elsewhere` marks are other shards': only `outline` gives them.
  RunInfo add_run(Run run, const Lock& lock, const std::vector<bool>& elsewhere = {});
  void update_run(const RunInfo& info, const Lock& lock);
  void save_cell(std::int64_t run, const Cell& cell, const Evidence& evidence);
  void save_changes(const Run& run);
  /// Saves the cells of a run of another store, with their evidence, as those of `run`. `visit` may alter
  /// each.
  void adopt(std::int64_t run, const Store& other, std::int64_t other_run,
             const std::function<void(Cell&)>& visit);
  /// Deletes these runs, with all that no other run shares.
  void drop_runs(const std::vector<std::int64_t>& runs);
  /// Whether a process that has added a run is still alive.
  bool is_in_use() const;

  /// The id that a number, or "latest", or nothing stands for.
  std::int64_t find_run(const std::string& text) const;
  RunInfo info(std::int64_t run) const;
  Run load(std::int64_t run) const;
  Lock lock(std::int64_t run) const;
  std::optional<Evidence> evidence(std::int64_t run, const std::string& cell) const;
  /// The newest run with a cell whose id is, or matches, `pattern`.
  std::optional<std::int64_t> newest_run_with(const std::string& pattern) const;

  /// The ids of the newest runs, newest first; of all, if `most` is 0.
  std::vector<std::int64_t> newest_runs(int most = 0) const;
  RunSummary summary(std::int64_t run) const;
  /// The newest of the runs before this one that it can be compared with, newest first.
  std::vector<std::int64_t> runs_before(const RunInfo& info, int most) const;
  /// The earlier runs of the same name and scope that have the same lock, newest first.
  std::vector<std::int64_t> runs_with_lock_of(std::int64_t run) const;
  /// A run with no more of its cells than a comparison needs.
  /// Without `failures` it is quicker, and leaves out each cell's `also` and `failed_probes`.
  PastRun past(std::int64_t run, bool failures = true) const;
  /// Every cell of the grid that a shard is part of, as not run.
  std::vector<Cell> outline(std::int64_t run) const;

 private:
  CellWriter& writer();
  std::string run_column(std::int64_t run, const char* query) const;

  fs::path state_;
  Secrets secrets_;
  std::optional<ScratchFolder> aside_;  ///< Holds the database, where that is a copy.
  std::unique_ptr<FileLock> running_;
  mutable std::recursive_mutex mutex_;
  std::unique_ptr<SQLite::Database> database_;
  /// Kept, since compiling its triggers takes as long as running them.
  std::unique_ptr<CellWriter> writer_;
};

}  // namespace matrix
