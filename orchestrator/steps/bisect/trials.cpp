#include "steps/bisect/trials.hpp"

namespace matrix {

Trials::Trials(Workshop& workshop, const Plan& plan, const Route& route, RunOptions options, fs::path logs,
               Listener listener)
    : workshop_(workshop),
      lookups_{workshop.resolver, workshop.pythons, workshop.mirrors},
      plan_(plan),
      route_(route),
      options_(options),
      logs_(std::move(logs)),
      listener_(std::move(listener)) {}

Line Trials::line() {
  return {route_.stops.size(), [this](std::size_t index) { return run(route_.stops[index]); }};
}

Trial Trials::run(const Stop& stop) {
  const Grid grid = grid_of(plan_, stop, lookups_);
  Supplies supplies(workshop_, plan_, grid, logs_);
  Trial trial{.name = stop.name, .subject = stop.subject};
  run_grid(supplies, options_, listener_,
           [&](Cell& cell, const Evidence& /*evidence*/) { trial.cell = cell; });
  RunInfo info;
  supplies.describe(info);
  trial.torch_commit = info.columns.front().commit;
  return trial;
}

}  // namespace matrix
