#pragma once

#include <SQLiteCpp/Statement.h>

#include "model/run.hpp"
#include "text/secrets.hpp"

namespace matrix {

/// A cell as it is stored: secrets are masked, and the fields that differ from run to run are kept out of
/// `text`, so that runs can share that text.
struct StoredCell {
  StoredCell(Cell cell, const Secrets& secrets);

  std::string id;
  State state;
  std::optional<std::string> cause;
  double seconds;
  std::string log;
  std::string change;
  std::string text;  ///< The rest of the cell, as JSON.
};

/// Writes straight to the tables behind the view `cells`, in half the time that the view's triggers take. The
/// caller must hold a transaction.
class CellWriter {
 public:
  explicit CellWriter(SQLite::Database& database);

  /// Where a cell lies in its run's grid.
  struct Place {
    std::int64_t position = 0;
    bool elsewhere = false;  ///< Whether the cell belongs to another shard.
    std::string extension;
    std::string torch;
    std::string python;
  };
  void add(std::int64_t run, const StoredCell& cell, const Place& place);
  /// Overwrites the result of a cell that was added before. `evidence` is JSON, or empty if there is none.
  void update(std::int64_t run, const StoredCell& cell, const std::string& evidence);

 private:
  /// Stores a text in the table `texts` and returns its digest.
  std::string keep(const std::string& text);
  void bind(SQLite::Statement& statement, std::int64_t run, const StoredCell& cell);

  SQLite::Statement keep_;
  SQLite::Statement add_;
  SQLite::Statement update_;
};

}  // namespace matrix
