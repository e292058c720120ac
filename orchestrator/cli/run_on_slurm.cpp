#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "cli/run.hpp"
#include "engine/shards.hpp"
#include "model/json.hpp"
#include "services/execute/forecast.hpp"
#include "store/shards.hpp"

namespace matrix {
namespace {

/// What every task is given, so that all work on one plan and one cache.
Strings task_command(const char* name, const Session& session, const RunOrder& order, const fs::path& lock) {
  Strings words{
      own_program(), name,
      fs::path(order.file).is_relative() && order.file.starts_with('-') ? "./" + order.file : order.file};
  append(words, {"--lock=" + lock.string(), "--cache=" + session.tools.cache.root().string(),
                 fmt::format("--jobs={}", order.jobs)});
  for (const std::string& pattern : order.only) words.push_back("--only=" + pattern);
  return words;
}

/// Installing and building need no GPU, and must not hold one.
Stage preparation(const std::string& name, const Strings& chores, Strings command, const RunOrder& order) {
  for (const std::string& chore : chores) command.push_back("--chore=" + chore);
  Stage stage{name, std::min(static_cast<int>(chores.size()), order.shards > 0 ? order.shards : shard_limit),
              std::move(command), order.resources};
  stage.resources.gpus.clear();
  stage.resources.cores = order.jobs;
  return stage;
}

Stage probing(const Grid& grid, Strings command, const RunOrder& order) {
  std::set<std::size_t> columns;
  for (const Slot& slot : grid.slots) {
    if (!slot.obstacle) columns.insert(slot.column);
  }
  command.push_back(fmt::format("--retries={}", order.retries));
  if (order.fresh) command.emplace_back("--fresh");
  if (order.require_gpu) command.emplace_back("--require-gpu");
  Stage stage{"probe",
              order.shards > 0 ? order.shards : std::clamp(static_cast<int>(columns.size()), 1, shard_limit),
              std::move(command), order.resources};
  stage.resources.cores = order.jobs;
  return stage;
}

}  // namespace

std::int64_t run_on_slurm(Session& session, Store& store, const RunOrder& order) {
  Progress& progress = session.progress;
  const Grid grid = session.lay_out(order.only);
  SlurmJobs jobs(session.tools.runner, session.tools.own, fs::path(order.state) / "slurm");
  Supplies supplies(session.workshop, session.matrix, grid, jobs.folder());
  const Forecast work = forecast(supplies, order.fresh, progress.listener());
  const Lock lock = session.workshop.pins.lock();
  const fs::path lock_file = jobs.folder() / "plan.json";
  write_file(lock_file, mask_json(session.tools.runner.secrets(),
                                  run_document({session.new_run(grid).info}, {}, &lock)));

  Strings installs;
  Strings builds;
  for (const Chore& chore : work.chores) (chore.action == "build" ? builds : installs).push_back(chore.name);
  const Strings prepare = task_command("prepare", session, order, lock_file);
  const Stage probe = probing(grid, task_command("run", session, order, lock_file), order);
  for (const Stage& stage : {preparation("install", installs, prepare, order),
                             preparation("build", builds, prepare, order), probe}) {
    if (stage.tasks == 0) continue;
    const std::string job = jobs.submit(stage);
    progress.say(fmt::format("submitted job {}: {}, {}", job, stage.name, counted(stage.tasks, "task")));
  }
  progress.expect_cells(grid.slots.size());
  std::set<std::string> ended;
  jobs.follow(progress.listener(), [&](const std::string& line) {
    const Strings words = split(line, ' ');
    if (words.empty() || words[0] == "wrote") return;
    progress.say(line);
    const auto* state = std::ranges::find(all_states, words[0], [](State one) { return to_string(one); });
    const bool is_cell = words.size() > 2 && words[2].starts_with('(');
    if (state != all_states.end() && is_cell && ended.insert(words[1]).second) progress.count_cell(*state);
  });

  std::vector<ShardRun> shards;
  for (const std::string& state : jobs.states_of(probe))
    std::ranges::move(read_shards(state), std::back_inserter(shards));
  if (shards.empty())
    throw InfrastructureError(State::error,
                              "no task stored a result; their output is in " + jobs.folder().string());
  const std::int64_t id = store_merged(merge_shards(shards), store, order.state).id;
  for (const std::string& state : jobs.states_of(probe)) fs::remove_all(state);
  return id;
}

}  // namespace matrix
