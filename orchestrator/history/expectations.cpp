#include "history/expectations.hpp"

#include <algorithm>

namespace matrix {
namespace {

bool has_its_answer(const Cell& cell) { return is_verdict(cell.state) || cell.state == State::excluded; }

}  // namespace

void apply_expectations(const std::vector<CellPattern>& expect, Cell& cell) {
  if (cell.state != State::pass && !is_failure(cell.state)) return;
  bool listed = false;
  cell.expected = false;
  for (const CellPattern& entry : expect) {
    if (cell.expected || !entry.covers(cell.extension, cell.torch, cell.python)) continue;
    listed = true;
    cell.reason = entry.reason;
    cell.expected =
        is_failure(cell.state) && (entry.cause.empty() || (cell.cause && cell.cause->id == entry.cause));
  }
  cell.unexpected = is_failure(cell.state) ? !cell.expected : listed;
}

int exit_status(const std::vector<Cell>& cells) {
  if (std::ranges::any_of(cells, &Cell::unexpected)) return 1;
  return std::ranges::all_of(cells, has_its_answer) ? 0 : 3;
}

int exit_status(const Run& run) {
  const int status = exit_status(run.cells);
  return status == 0 && !is_settled(run) ? 3 : status;
}

bool is_settled(const Run& run) {
  return !run.info.finished.empty() && std::ranges::all_of(run.cells, has_its_answer);
}

}  // namespace matrix
