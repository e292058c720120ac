#pragma once

#include <SQLiteCpp/Statement.h>

#include "model/run.hpp"
#include "text/secrets.hpp"

namespace matrix {

/// A cell as it is stored: masked, and with what differs from run to run apart from its text.
struct StoredCell {
  StoredCell(Cell cell, const Secrets& secrets);

  std::string id;
  State state;
  std::optional<std::string> cause;
  double seconds;
  std::string log;
  std::string change;
  std::string text;
};

/// Writes the tables behind the view `cells`, in half the time that its triggers take. The caller holds a
/// transaction.
class CellWriter {
 public:
  explicit CellWriter(SQLite::Database& database);

  struct Place {
    std::int64_t position = 0;
    bool elsewhere = false;
    std::string extension;
    std::string torch;
    std::string python;
  };
  void add(std::int64_t run, const StoredCell& cell, const Place& place);
  /// `evidence` is empty if there is none.
  void update(std::int64_t run, const StoredCell& cell, const std::string& evidence);

 private:
  /// Gives the text's name in `texts`.
  std::string keep(const std::string& text);
  void bind(SQLite::Statement& statement, std::int64_t run, const StoredCell& cell);

  SQLite::Statement keep_;
  SQLite::Statement add_;
  SQLite::Statement update_;
};

}  // namespace matrix
