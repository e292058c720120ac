#pragma once

#include <memory>
#include <mutex>

#include "model/evidence.hpp"
#include "model/package.hpp"
#include "model/run.hpp"
#include "model/secrets.hpp"
#include "system/files/files.hpp"

namespace SQLite {
class Database;
}

namespace matrix {

/// The runs of one state folder, in SQLite. Threads and processes may share it. Secrets are masked in all
/// that it writes. A database that cannot be used, or a run that is not in it, is a BadInput.
class Store {
 public:
  enum class Open { create, existing };

  Store(const fs::path& state, Open mode, Secrets secrets = {});
  ~Store();

  /// Stores a run with all its cells, so that a killed run shows what it never reached, and gives it its id.
  RunInfo add_run(Run run, const Lock& lock);
  void update_run(const RunInfo& info, const Lock& lock);
  void save_cell(std::int64_t run, const Cell& cell, const Evidence& evidence);

  /// The id that a number, or "latest", or nothing stands for.
  std::int64_t find_run(const std::string& text) const;
  RunInfo info(std::int64_t run) const;
  Run load(std::int64_t run) const;
  Lock lock(std::int64_t run) const;
  std::optional<Evidence> evidence(std::int64_t run, const std::string& cell) const;
  /// The newest run with a cell whose id is, or matches, `pattern`.
  std::optional<std::int64_t> newest_run_with(const std::string& pattern) const;

 private:
  std::string run_column(std::int64_t run, const char* query) const;

  Secrets secrets_;
  mutable std::recursive_mutex mutex_;
  std::unique_ptr<SQLite::Database> database_;
};

}  // namespace matrix
