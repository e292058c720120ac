#include "commands/bisect/trials.hpp"

#include "commands/check/check.hpp"

namespace matrix {

Trials::Trials(Workshop& workshop, const MatrixFile& matrix, const Route& route, RunOptions options,
               fs::path logs, Listener listener)
    : workshop_(workshop),
      lookups_{workshop.resolver, workshop.pythons, workshop.mirrors},
      matrix_(matrix),
      route_(route),
      options_(options),
      logs_(std::move(logs)),
      listener_(std::move(listener)) {}

Line Trials::line() {
  return {route_.stops.size(), [this](std::size_t index) { return run(route_.stops[index]); },
          [this](std::size_t index) { return check(route_.stops[index]); }};
}

std::optional<Trial> Trials::check(const Stop& stop) {
  const Grid grid = grid_of(matrix_, stop, lookups_);
  const Slot& slot = grid.slots.front();
  // Any other column is on this machine already, or costs as much to read as to install.
  if (slot.obstacle || grid.rows[slot.row].is_built() || grid.columns[slot.column].kind != ColumnKind::index)
    return std::nullopt;
  Pairing pairing =
      pair_grid({workshop_.tools, workshop_.resolver, workshop_.pythons}, {.cells = {grid.cell(slot)}}, grid);
  check_pairs(workshop_.tools, pairing, 1,
              [this](const std::string& line) { listener_({Event::Kind::finished, 0, line}); });
  return Trial{.name = stop.name, .subject = stop.subject, .cell = pairing.run.cells.front()};
}

Trial Trials::run(const Stop& stop) {
  const Grid grid = grid_of(matrix_, stop, lookups_);
  Supplies supplies(workshop_, matrix_, grid, logs_);
  Trial trial{.name = stop.name, .subject = stop.subject};
  run_grid(supplies, options_, listener_,
           [&](Cell& cell, const Evidence& /*evidence*/) { trial.cell = cell; });
  RunInfo info;
  supplies.describe(info);
  trial.torch_commit = info.columns.front().commit;
  return trial;
}

}  // namespace matrix
