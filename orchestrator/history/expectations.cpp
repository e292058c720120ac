#include "history/expectations.hpp"

#include <algorithm>

namespace matrix {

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
  const auto settled = [](const Cell& cell) {
    return is_verdict(cell.state) || cell.state == State::excluded;
  };
  return std::ranges::all_of(cells, settled) ? 0 : 3;
}

}  // namespace matrix
