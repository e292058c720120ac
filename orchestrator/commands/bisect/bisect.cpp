#include <fmt/format.h>

#include <optional>

#include "analysis/check/checker.hpp"
#include "commands/bisect/bisect_plan.hpp"
#include "history/bisection.hpp"
#include "model/fail_on.hpp"
#include "services/scan/wheel_reader.hpp"
#include "session/session.hpp"
#include "torchdb/database.hpp"

namespace matrix {
namespace {

std::optional<Trial> check_point(Session& session, const BisectPoint& point) {
  const Grid grid = grid_of(session.matrix, point, session.services.lookups());
  const Slot& slot = grid.slots.front();
  // Any other column is on this machine already, or costs as much to read as to install.
  if (slot.obstacle || grid.rows[slot.row].is_built() || grid.columns[slot.column].kind != ColumnKind::index)
    return std::nullopt;
  const CheckServices services = session.services.for_checks();
  CheckPlan plan = pair_grid(services, grid, session.new_run(grid));
  Trial trial{
      .name = point.name, .subject = point.subject, .cell = check_pairs(services, plan).run.cells.front()};
  apply_fail_on(session.matrix.fail_on, trial.cell);
  return trial;
}

bool is_known(Session& session, const BisectPoint& point) {
  const Grid grid = grid_of(session.matrix, point, session.services.lookups());
  const Slot& slot = grid.slots.front();
  if (slot.obstacle || grid.rows[slot.row].is_built() || grid.columns[slot.column].kind != ColumnKind::index)
    return false;
  const CheckServices services = session.services.for_checks();
  const std::optional<Package> wheel =
      pair_grid(services, grid, session.new_run(grid)).torches[slot.column.place].wheel;
  return wheel && services.analyzer.torches().facts_of(services.analyzer.wheels().identity_of(*wheel));
}

Trial run_point(Session& session, const BisectPoint& point, const fs::path& logs) {
  const Grid grid = grid_of(session.matrix, point, session.services.lookups());
  Trial trial{.name = point.name, .subject = point.subject};
  Executor executor = session.executor(grid, {logs});
  executor.execute(session.services.listener,
                   [&](Cell& cell, const Evidence& /*evidence*/) { trial.cell = cell; });
  apply_fail_on(session.matrix.fail_on, trial.cell);
  RunInfo info = session.new_run(grid).info;
  executor.annotate(info);
  trial.torch_commit = info.columns.front().commit;
  return trial;
}

}  // namespace

Unmasked<Bisection> bisect_matrix(const BisectOptions& options, const Listener& listener) {
  Session session(options, listener);
  const auto say = [&](const std::string& line) { session.services.listener(Event::note(line)); };
  const BisectPlan plan =
      plan_bisection(session.matrix, options, session.services.lookups(), session.services.listener);
  for (const std::string& note : plan.notes) say("note: " + note);
  say(fmt::format("bisecting {} builds, from {} to {}", plan.points.size(), plan.points.front().name,
                  plan.points.back().name));

  const fs::path logs = fs::absolute(options.state) / "logs/bisect";
  const BisectRange line{plan.points.size(),
                         [&](std::size_t index) { return run_point(session, plan.points[index], logs); },
                         [&](std::size_t index) { return check_point(session, plan.points[index]); },
                         [&](std::size_t index) { return is_known(session, plan.points[index]); }};
  const auto tell = [&](const Trial& trial) {
    say(fmt::format("{} {}{}", to_string(trial.judgement), trial.name, trial.checked ? " (checked)" : ""));
  };
  return {bisect(line, parse_cause_id(options.cause), tell, options.test), session.services.secrets()};
}

}  // namespace matrix
