#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "commands/run/executors.hpp"
#include "engine/shards.hpp"
#include "model/json.hpp"
#include "services/tools/inputs.hpp"
#include "store/shards.hpp"

namespace matrix {
namespace {

/// What every task is given, so that all work on one plan and one cache.
Strings task_command(const char* name, const Session& session, const RunOptions& options,
                     const fs::path& lock) {
  Strings words{own_program(), name,
                fs::path(options.file).is_relative() && options.file.starts_with('-') ? "./" + options.file
                                                                                      : options.file};
  append(words, {"--lock=" + lock.string(), "--cache=" + session.services.tools.cache.root().string(),
                 fmt::format("--jobs={}", options.jobs)});
  for (const std::string& pattern : options.only) words.push_back("--only=" + pattern);
  return words;
}

/// Installing and building need no GPU, and must not hold one.
ArrayJob preparation(const std::string& name, const Strings& chores, Strings command,
                     const RunOptions& options) {
  for (const std::string& chore : chores) command.push_back("--chore=" + chore);
  if (options.rebuild) command.emplace_back("--rebuild");
  ArrayJob stage{name,
                 std::min(static_cast<int>(chores.size()), options.shards > 0 ? options.shards : shard_limit),
                 std::move(command), options.resources};
  stage.resources.gpus.clear();
  if (!options.build_partition.empty()) stage.resources.partition = options.build_partition;
  stage.resources.cores = options.jobs;
  return stage;
}

ArrayJob probing(const Grid& grid, Strings command, const RunOptions& options) {
  std::set<ColumnId> columns;
  for (const Slot& slot : grid.slots) {
    if (!slot.obstacle) columns.insert(slot.column);
  }
  append(command, {"--events", fmt::format("--retries={}", options.retries)});
  if (options.fresh) command.emplace_back("--fresh");
  for (const std::string& words : options.fail_on) command.push_back("--fail-on=" + words);
  if (options.require_gpu) command.emplace_back("--require-gpu");
  ArrayJob stage{
      "probe",
      options.shards > 0 ? options.shards : std::clamp(static_cast<int>(columns.size()), 1, shard_limit),
      std::move(command), options.resources};
  stage.resources.cores = options.jobs;
  return stage;
}

}  // namespace

std::int64_t run_on_slurm(Session& session, Store& store, const RunOptions& options) {
  if (!options.disk.empty())
    throw BadInput("--disk does not go with --executor slurm, whose tasks share one cache");
  const Grid grid = session.lay_out();
  SlurmJobs jobs(session.services.tools.runner,
                 overlaid(session.services.tools.own, {{run_id_variable, run_id(session.services.tools)}}),
                 fs::path(options.state) / "slurm");
  Executor dry_run = session.executor(grid, {.logs = jobs.folder(), .dry = true});
  dry_run.execute(session.services.listener);
  const Lock lock = session.services.recorder().lock();
  const fs::path lock_file = jobs.folder() / "plan.json";
  write_file(lock_file,
             mask_json(session.services.secrets(), run_document({session.new_run(grid).info}, {}, &lock)));

  Strings installs;
  Strings builds;
  for (const ActionId id : dry_run.graph().ids()) {
    const Action& action = dry_run.graph()[id];
    if (action.kind == Action::Kind::probe || dry_run.result(id).to_do.empty()) continue;
    append_once(action.kind == Action::Kind::build ? builds : installs, action.name);
  }
  const Strings prepare = task_command("prepare", session, options, lock_file);
  const ArrayJob probe = probing(grid, task_command("run", session, options, lock_file), options);
  for (const ArrayJob& stage : {preparation("install", installs, prepare, options),
                                preparation("build", builds, prepare, options), probe}) {
    if (stage.tasks == 0) continue;
    const std::string job = jobs.submit(stage);
    session.services.listener(
        Event::note(fmt::format("submitted job {}: {}, {}", job, stage.name, counted(stage.tasks, "task"))));
  }
  session.services.listener({Event::Kind::planned, grid.slots.size()});
  jobs.follow(session.services.listener);

  std::vector<ShardRun> shards;
  for (const std::string& state : jobs.states_of(probe))
    std::ranges::move(read_shards(state), std::back_inserter(shards));
  if (shards.empty())
    throw InfrastructureError(State::error,
                              "no task stored a result; their output is in " + jobs.folder().string());
  const std::int64_t id = store_merged(merge_shards(shards), store, options.state).id;
  for (const std::string& state : jobs.states_of(probe)) fs::remove_all(state);
  return id;
}

void prepare(const MatrixOptions& options, const Strings& names, const std::string& shard,
             const Listener& listener) {
  const Shard part = parse_shard(shard);
  std::set<std::string> own;
  for (std::size_t place = part.index - 1; place < names.size(); place += part.count)
    own.insert(names[place]);
  Session session(options, listener);
  const Grid grid = session.lay_out();
  session.executor(grid, {fs::absolute(options.state)})
      .execute(session.services.listener, {},
               [&](const Action& action) { return own.contains(action.name); });
}

}  // namespace matrix
