#include "commands/plan/plan.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "engine/shards.hpp"
#include "session/session.hpp"

namespace matrix {

Unmasked<DryRun> plan_matrix(const MatrixOptions& options, const Listener& listener) {
  Session session(options, listener);
  const Grid grid = session.lay_out();
  const ScratchFolder logs;
  Executor executor = session.executor(grid, {.logs = logs.path(), .dry = true});
  executor.execute(session.services.listener);

  DryRun plan{{}, session.new_run(grid), session.services.recorder().lock()};
  executor.annotate(plan.run.info);
  plan.download = executor.disk_plan().download;
  plan.peak = executor.disk_plan().peak;
  plan.limit = executor.disk_limit();
  plan.is_short = executor.disk_plan().is_short;
  auto cell = plan.run.cells.begin();
  for (const ActionId id : executor.graph().ids()) {
    const Action& action = executor.graph()[id];
    const ActionResult& result = executor.result(id);
    if (action.kind == Action::Kind::probe) {
      cell->state = result.obstacle ? result.obstacle->state : State::not_run;
      cell->detail = result.obstacle ? result.obstacle->reason : result.to_do;
      (cell++)->cached = !result.obstacle && result.to_do.empty();
    } else if (!result.to_do.empty() &&
               !(action.inputs.torch && executor.result(*action.inputs.torch).obstacle)) {
      plan.missing.push_back({to_string(action.kind), action.name, result.to_do, result.bytes});
    }
  }
  std::ranges::stable_sort(plan.missing, std::greater(), &DryRun::Missing::kind);
  return {std::move(plan), session.services.secrets()};
}

std::vector<ShardJob> plan_shards(const MatrixOptions& options, int shards, const Listener& listener) {
  constexpr int github_limit = 256;
  if (shards > github_limit)
    throw BadInput(fmt::format("GitHub runs at most {} jobs a matrix", github_limit));
  const Grid grid = Session(options, listener).lay_out();
  const int count = shards > 0 ? shards : std::min(independent_shard_count(grid), github_limit);
  std::vector<ShardJob> jobs;
  for (int index = 1; index <= count; ++index) jobs.push_back({fmt::format("{}/{}", index, count)});
  const std::vector<int> dealt = assign_shards(grid, count);
  for (std::size_t place = 0; place < dealt.size(); ++place) {
    ShardJob& job = jobs[dealt[place] - 1];
    ++job.cells;
    append_once(job.torch, grid.columns[grid.slots[place].column].name);
  }
  return jobs;
}

}  // namespace matrix
