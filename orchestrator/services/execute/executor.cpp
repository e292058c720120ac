#include "services/execute/executor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <utility>

#include "engine/workers.hpp"
#include "services/execute/install_hints.hpp"
#include "services/install/export.hpp"
#include "services/tools/conda.hpp"
#include "system/cache/hash.hpp"

namespace matrix {
namespace {

using Kind = Action::Kind;

/// How each kind of action is shown and scheduled. The figures are guesses that only order and pace the work.
struct ActionTraits {
  const char* doing;
  const char* done;
  const char* log;
  double seconds = 1;
  std::uint64_t memory = 0;
};

const ActionTraits& action_traits(Kind kind) {
  static const std::map<Kind, ActionTraits> by_kind{
      {Kind::install, {"installing", "installed", "torch", 20}},
      {Kind::download, {"downloading", "downloaded", "build"}},
      {Kind::fetch, {"fetching", "fetched", "build"}},
      {Kind::build, {"building", "built", "build", 120, 1'600'000'000}},
      {Kind::probe, {"probing", "probed", "cell", 3, 500'000'000}}};
  return by_kind.at(kind);
}

int job_slots_of(const Capacity& capacity) {
  return static_cast<int>(
      std::clamp<std::uint64_t>(capacity.memory / action_traits(Kind::build).memory, 1, capacity.cores));
}

template <class Value>
std::shared_ptr<const Value> share(Value value) {
  return std::make_shared<const Value>(std::move(value));
}

}  // namespace

Executor::Executor(const Toolbox& tools, Resolver& resolver, Pythons& pythons, Analyzer& analyzer,
                   SourceTrees& sources, const Grid& grid, ExecutorOptions options)
    : tools_(tools),
      resolver_(resolver),
      pythons_(pythons),
      analyzer_(analyzer),
      sources_(sources),
      grid_(grid),
      options_(std::move(options)),
      results_(graph_.size()),
      builder_(tools_, resolver_, wheels_, sources_, sandboxes_, job_slots_of(options_.capacity)) {}

void Executor::execute(const Listener& listener, const CellSink& sink, const Goal& is_goal) {
  const auto may_run = [this](const Action&) { return !options_.dry; };
  if (is_goal) return run_steps(steps_for(is_goal), listener, sink, may_run);
  fit_to_disk(listener, sink);
  if (!options_.dry) run_steps(disk_plan_.steps, listener, sink, may_run);
}

std::vector<Step> Executor::steps_for(const Goal& is_goal, bool alone) const {
  std::vector<Step> steps;
  for (const ActionId id : needed_for(graph_, is_goal)) {
    if (!alone || is_goal(graph_[id])) steps.push_back({id});
  }
  return steps;
}

void Executor::run_steps(const std::vector<Step>& steps, const Listener& listener, const CellSink& sink,
                         const Goal& may_run) {
  std::vector<Task> tasks;
  std::map<ActionId, TaskId> last_task;
  // For each install, its own last task and those of the actions that use its column.
  std::map<ActionId, std::vector<TaskId>> users;
  std::optional<TaskId> last_turn;
  for (const Step& planned : steps) {
    const ActionId id = planned.action;
    const Action& action = graph_[id];
    const ActionTraits& traits = action_traits(action.kind);
    Task& first = tasks.emplace_back(Task{.cost = 0.1});
    if (planned.takes_turns && last_turn) first.after.push_back(*last_turn);
    if (planned.removes) {
      std::ranges::move(std::exchange(users[id], {}), std::back_inserter(first.after));
      first.label = "removing " + action.name;
      first.work = [this, &planned](int /*cores*/) {
        remove_column(planned);
        return std::string();
      };
      last_turn = tasks.size() - 1;
      continue;
    }
    first.needed = [this, id] { return !results_[id].is_done; };
    first.work = [&, id](int /*cores*/) { return step(id, 0, sink); };
    if (action.kind != Kind::probe || options_.dry) first.label = "resolving " + action.name;
    for (const ActionId input : action.all_inputs()) {
      if (last_task.contains(input)) first.after.push_back(last_task[input]);
    }
    if (may_run(action)) {
      const Pool on_cores = action.slot.baseline ? Pool::alone : Pool::core;
      tasks.push_back({.label = fmt::format("{} {}", traits.doing, action.name),
                       .pool = traits.memory > 0 ? on_cores : Pool::network,
                       .after = {tasks.size() - 1},
                       .cost = traits.seconds,
                       .memory = traits.memory,
                       .multi_core = action.kind == Kind::build,
                       .needed = [this, id] { return !results_[id].is_done; },
                       .work =
                           [&, id, task = tasks.size()](int cores) {
                             return step(id, cores, sink, [&](const std::string& text) {
                               listener({Event::Kind::advanced, task, text});
                             });
                           }});
    }
    last_task[id] = tasks.size() - 1;
    if (planned.takes_turns) last_turn = last_task[id];
    for (const std::optional<ActionId>& torch :
         {std::optional(id), action.inputs.torch, action.baseline.torch}) {
      if (torch) users[*torch].push_back(last_task[id]);
    }
  }
  run_tasks(tasks, options_.capacity, listener);
}

std::string Executor::step(ActionId id, int cores, const CellSink& sink, const BuildProgress& on_progress) {
  const Action& action = graph_[id];
  ActionResult& result = results_[id];
  result.to_do.clear();
  if (action.kind == Kind::probe) {
    std::string line = step_cell(action, result, cores > 0, sink);
    result.is_done = result.to_do.empty();
    return line;
  }
  const Stopwatch watch;
  try {
    if (cores == 0) look_up(action, result);
    // What the cache has is only opened.
    if (!result.to_do.empty()) return {};
    make(action, result, {std::max(cores, 1), options_.rebuild, on_progress});
    result.is_done = true;
  } catch (...) {
    const NoVerdict& obstacle = result.obstacle.emplace(current_obstacle());
    result.to_do.clear();
    result.is_done = true;
    // A failed fetch is reported by the builds that need the source.
    if (options_.dry || action.kind == Kind::fetch) return {};
    return fmt::format("{} {}: {}", to_string(obstacle.state), action.name, obstacle.reason);
  }
  if (result.artifact && result.artifact->build && result.artifact->build->failed) {
    return fmt::format("build-failed {}\n  {}\n  log: {}", action.name,
                       replace_all(result.artifact->build->first_error, "\n", "\n  "),
                       log_of(action).string());
  }
  if (!(result.column && result.column->made_now) && !(result.artifact && result.artifact->hold.made_now))
    return {};
  const std::string advice = action.kind == Kind::build ? builder_.advice(*result.artifact) : "";
  return fmt::format("{} {} ({}){}", action_traits(action.kind).done, action.name,
                     duration_text(watch.seconds()), advice.empty() ? "" : "\nnote: " + advice);
}

void Executor::look_up(const Action& action, ActionResult& result) {
  const Column& column = grid_.columns[action.slot.column];
  const Row& row = grid_.rows[action.slot.row];
  if (action.kind == Kind::install) {
    if (!result.pinned_column) result.pinned_column = share(columns_.pin(column));
    result.to_do = columns_.why_missing(*result.pinned_column);
    if (result.to_do.empty() || !is_surveying_) return;
    const std::optional<ReadyColumn> known = columns_.recall(*result.pinned_column, log_of(action));
    result.column = known ? share(*known) : nullptr;
  } else if (action.kind == Kind::download) {
    const PinnedRow& pinned = *(result.pinned_row = share(pin_row(resolver_, pythons_, row)));
    const bool is_kept =
        row.kind == RowKind::conda ? has_conda(tools_, pinned.environment) : wheels_.is_kept(pinned.package);
    if (is_kept) return;
    result.to_do = "not in the cache";
    if (const auto known = options_.dry ? recall_row(tools_, pinned) : std::nullopt)
      result.artifact = share(*known);
  } else if (action.kind == Kind::build) {
    result.pinned_build = nullptr;
    input(action.inputs.source);
    const ReadyColumn* ready = input(action.inputs.torch).column.get();
    if (ready == nullptr || !builder_.missing_packages(row.toolchain, column, *ready).empty()) {
      result.to_do = ready == nullptr ? "its torch is new" : "its toolchain is new";
      return;
    }
    if (awaits_dependency(action)) {
      result.to_do = "what it depends on is new";
      return;
    }
    result.pinned_build =
        share(builder_.pin(row, column, *ready, dependencies(action.inputs), log_of(action)));
    result.to_do = options_.rebuild ? "--rebuild" : builder_.why_missing(*result.pinned_build);
  }
}

void Executor::make(const Action& action, ActionResult& result, const BuildOptions& options) {
  const Row& row = grid_.rows[action.slot.row];
  const fs::path log = log_of(action);
  if (action.kind == Kind::install) {
    result.column = share(
        columns_.install(*result.pinned_column, log, estimate_ ? estimate_->storage() : WheelStorage()));
  } else if (action.kind == Kind::fetch) {
    sources_.pin(row);
  } else if (action.kind == Kind::download) {
    result.artifact = share(fetch_row(tools_, wheels_, row, *result.pinned_row, log));
  } else {
    const ReadyColumn& ready = *input(action.inputs.torch).column;
    if (!result.pinned_build) {
      result.pinned_build = share(
          builder_.pin(row, grid_.columns[action.slot.column], ready, dependencies(action.inputs), log));
    }
    if (options_.rebuild) {
      discarded_.get(result.pinned_build->key.hash(), [&] {
        builder_.discard(*result.pinned_build);
        return true;
      });
    }
    result.artifact = share(builder_.build(*result.pinned_build, ready, options, log));
  }
  if (result.artifact) record_artifact_path(tools_.cache, row.name, *result.artifact);
}

const ActionResult& Executor::input(std::optional<ActionId> id) const {
  const ActionResult& result = results_[required_input(id)];
  if (result.obstacle) throw InfrastructureError(result.obstacle->state, result.obstacle->reason);
  return result;
}

bool Executor::awaits_dependency(const Action& action) const {
  const auto is_awaited = [&](ActionId id) { return !results_[id].is_done && !results_[id].artifact; };
  return std::ranges::any_of(action.inputs.dependencies, is_awaited) ||
         std::ranges::any_of(action.baseline.dependencies, is_awaited);
}

std::vector<const Artifact*> Executor::dependencies(const ActionInputs& inputs) const {
  std::vector<const Artifact*> rows;
  for (const ActionId id : inputs.dependencies) {
    const ActionResult& result = results_[id];
    const std::string opening = "it depends on " + grid_.rows[graph_[id].slot.row].name;
    if (result.obstacle)
      throw InfrastructureError(result.obstacle->state, opening + ": " + result.obstacle->reason);
    if (const auto& build = result.artifact->build; build && build->failed)
      throw InfrastructureError(State::unavailable, opening + ", which does not build");
    rows.push_back(result.artifact.get());
  }
  return rows;
}

fs::path Executor::log_of(const Action& action) const {
  // The log's name resembles the action's name, is unique, and needs no quotes in a shell.
  std::string plain = action.name.substr(0, 120);
  std::ranges::replace_if(
      plain, [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '.'; }, '_');
  return options_.logs /
         fmt::format("{}-{}-{}.log", action_traits(action.kind).log, plain, sha256(action.name).substr(0, 6));
}

void Executor::annotate(RunInfo& info) const {
  for (const ActionId id : graph_.ids()) {
    const ActionResult& result = results_[id];
    const Column& column = grid_.columns[graph_[id].slot.column];
    const Row& row = grid_.rows[graph_[id].slot.row];
    if (result.column) {
      const auto found = std::ranges::find(info.columns, column.name, &ColumnInfo::name);
      if (found == info.columns.end()) continue;
      found->commit = result.column->torch.commit;
      describe_install(column, result.column->indexes, true, *found);
      const auto warn = [&](const std::string& text) {
        const std::string warning = column.name + text;
        if (!contains(info.warnings, warning)) info.warnings.push_back(warning);
      };
      const std::string& version = result.column->torch.version;
      if (column.kind == ColumnKind::index && column.variant.empty() && !local_version(version).empty())
        warn(" is the build " + version);
      if (result.column->needs_execstack)
        warn(
            " asks for an executable stack, so it ran, and loads here, only with "
            "GLIBC_TUNABLES=glibc.rtld.execstack=2");
    }
    if (!result.pinned_row && (!result.pinned_build || column.name != row.built_with)) continue;
    const auto listed = std::ranges::find(info.rows, row.name, &RowInfo::name);
    if (listed == info.rows.end()) continue;
    RowInfo& described = *listed;
    if (result.pinned_build) {
      described.commit = sources_.pin(row).commit;
      described.uncommitted = sources_.pin(row).uncommitted;
      described.compiler = result.pinned_build->compiler.version;
      described.nvcc = result.pinned_build->compiler.nvcc_version;
    }
    describe_install(row, result.pinned_row ? result.pinned_row->indexes : Indexes(), described);
  }
}

}  // namespace matrix
