#include "store/cell_writer.hpp"

#include <utility>

#include "model/json.hpp"
#include "store/schema.hpp"

namespace matrix {

StoredCell::StoredCell(Cell cell, const Secrets& secrets)
    : id(secrets.mask_identity(cell.id)),
      state(cell.state),
      cause(cell.cause ? std::optional(to_string(cell.cause->id)) : std::nullopt),
      seconds(std::exchange(cell.seconds, 0)),
      log(secrets.mask_identity(std::exchange(cell.log, {}))),
      change(std::exchange(cell.change, {})),
      text(mask_json(secrets, to_json_text(cell))) {}

CellWriter::CellWriter(SQLite::Database& database)
    : keep_(database, "INSERT OR IGNORE INTO texts VALUES (?, ?)"),
      add_(database,
           "INSERT INTO results (run, id, state, cause, cell, seconds, log, change, "
           "position, elsewhere, extension, torch, python) VALUES (:run, :id, :state, :cause, :cell, "
           ":seconds, "
           ":log, :change, :position, :elsewhere, :extension, :torch, :python)"),
      update_(
          database,
          "UPDATE results SET state = :state, cause = :cause, cell = :cell, seconds = :seconds, log = :log, "
          "change = :change, evidence = :evidence WHERE run = :run AND id = :id") {}

std::string CellWriter::keep(const std::string& text) {
  std::string name = digest_of(text);
  keep_.tryReset();
  keep_.bind(1, name);
  keep_.bind(2, text);
  keep_.exec();
  return name;
}

void CellWriter::bind(SQLite::Statement& statement, std::int64_t run, const StoredCell& cell) {
  statement.tryReset();
  statement.clearBindings();
  statement.bind(":run", run);
  statement.bind(":id", cell.id);
  statement.bind(":state", std::string(to_string(cell.state)));
  if (cell.cause) statement.bind(":cause", *cell.cause);
  statement.bind(":cell", keep(cell.text));
  statement.bind(":seconds", cell.seconds);
  statement.bind(":log", cell.log);
  statement.bind(":change", cell.change);
}

void CellWriter::add(std::int64_t run, const StoredCell& cell, const Place& place) {
  bind(add_, run, cell);
  add_.bind(":position", place.position);
  add_.bind(":elsewhere", place.elsewhere ? 1 : 0);
  add_.bind(":extension", place.extension);
  add_.bind(":torch", place.torch);
  add_.bind(":python", place.python);
  add_.exec();
}

void CellWriter::update(std::int64_t run, const StoredCell& cell, const std::string& evidence) {
  bind(update_, run, cell);
  if (!evidence.empty()) update_.bind(":evidence", keep(evidence));
  update_.exec();
}

}  // namespace matrix
