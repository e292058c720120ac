// The Executor's steps before anything is installed, and its removal of columns where the disk is short.

#include <fmt/format.h>

#include <algorithm>

#include "services/execute/executor.hpp"
#include "system/cache/pruning.hpp"

namespace matrix {
namespace {

/// The kinds of cache entries that a run removes where it could not run otherwise.
const Strings& environment_kinds() {
  static const Strings kinds{"cells", "spares", "columns", "unpacked", "wheels", "uv"};
  return kinds;
}

DiskEstimate::Protection protection_by(const Toolbox& tools, Sandboxes& sandboxes) {
  using enum DiskEstimate::Protection;
  try {
    if (sandboxes.can_mount()) return mounts;
    return why_untraceable(tools).empty() ? tracer : copy;
  } catch (const std::system_error&) {
    // The cache is full or read-only, which each cell will report.
    return mounts;
  }
}

}  // namespace

void Executor::survey(const Listener& listener, const CellSink& sink) {
  const auto is_install_or_download = [](const Action& action) {
    return action.kind == Action::Kind::install || action.kind == Action::Kind::download;
  };
  is_surveying_ = true;
  run_steps(steps_for(is_install_or_download), listener, sink, [](const Action&) { return false; });
  check_toolchains(listener);
  const auto is_recalled = [&](std::optional<ActionId> torch) {
    return torch && results_[*torch].column && !results_[*torch].column->is_installed;
  };
  const auto may_be_known = [&](const Action& action) {
    const bool has_no_binary = action.inputs.binary && results_[*action.inputs.binary].obstacle;
    return options_.dry || has_no_binary || is_recalled(action.inputs.torch) ||
           is_recalled(action.baseline.torch);
  };
  std::vector<Step> steps = steps_for(may_be_known);
  // These have been looked up, and only a download is made now.
  std::erase_if(steps, [&](const Step& step) {
    const Action& action = graph_[step.action];
    return options_.dry ? is_install_or_download(action) : action.kind == Action::Kind::install;
  });
  run_steps(steps, listener, sink,
            [&](const Action& action) { return !options_.dry && action.kind == Action::Kind::download; });
  is_surveying_ = false;
  const std::map<ActionId, std::size_t> users = count_users();
  for (const ActionId id : graph_.ids()) {
    if (graph_[id].kind != Action::Kind::install || users.contains(id)) continue;
    results_[id].to_do.clear();
    results_[id].is_done = true;
  }
}

void Executor::check_toolchains(const Listener& listener) {
  for (const ActionId id : graph_.ids()) {
    const Action& action = graph_[id];
    if (action.kind != Action::Kind::build || results_[id].is_done) continue;
    const ActionResult& torch = results_[required_input(action.inputs.torch)];
    if (torch.is_done || torch.column) continue;
    try {
      builder_.check_toolchain(grid_.rows[action.slot.row], *torch.pinned_column, log_of(action));
    } catch (...) {
      const NoVerdict& obstacle = results_[id].obstacle.emplace(current_obstacle());
      results_[id].is_done = true;
      if (!options_.dry)
        listener(
            Event::note(fmt::format("{} {}: {}", to_string(obstacle.state), action.name, obstacle.reason)));
    }
  }
}

std::map<ActionId, std::size_t> Executor::count_users() const {
  std::map<ActionId, std::size_t> users;
  for (const ActionId id : graph_.ids()) {
    for (const std::optional<ActionId>& torch : {graph_[id].inputs.torch, graph_[id].baseline.torch}) {
      if (torch && !results_[id].is_done) ++users[*torch];
    }
  }
  return users;
}

void Executor::plan_within(std::uint64_t limit) {
  disk_limit_ = limit;
  DiskEstimate& estimate = estimate_.emplace(tools_, resolver_, wheels_);
  std::map<ActionId, std::size_t> users = count_users();
  std::vector<ActionId> actions;
  for (const ActionId id : graph_.ids()) {
    const ActionResult& result = results_[id];
    if (result.is_done) continue;
    actions.push_back(id);
    if (result.pinned_column) estimate.add(id, *result.pinned_column, users[id]);
    if (result.pinned_row) estimate.add(id, *result.pinned_row);
  }
  if (!options_.dry && !options_.disk && estimate.surely_fits(limit)) {
    disk_plan_ = plan_disk(graph_, actions, {}, limit);
    return;
  }
  disk_plan_ = estimate.plan(graph_, actions, protection_by(tools_, sandboxes_), limit);
  for (const ActionId id : actions) results_[id].bytes = estimate.download_of(id);
}

void Executor::fit_to_disk(const Listener& listener, const CellSink& sink) {
  const auto limit = [&](std::uint64_t reclaimed) {
    return std::min(options_.disk.value_or(UINT64_MAX), room_on_disk(tools_.cache, reclaimed));
  };
  survey(listener, sink);
  plan_within(limit(0));
  if (!disk_plan_.refused.empty() && disk_limit_ != options_.disk) {
    std::uint64_t reclaimable = 0;
    for (const KindUsage& kind : measure(tools_.cache).kinds)
      reclaimable += contains(environment_kinds(), kind.kind) ? kind.bytes : 0;
    const auto would_fit = [&](const auto& refusal) { return refusal.second <= limit(reclaimable); };
    const bool helps = std::ranges::any_of(disk_plan_.refused, would_fit);
    if (helps && !options_.dry) {
      listener(Event::note("note: to make room on the disk, the environments of earlier runs are removed"));
      for (const ActionId id : graph_.ids()) release_column(id);
      remove_unused(tools_.cache, environment_kinds());
      clear_uv_cache(tools_);
      survey(listener, sink);
    }
    if (helps) plan_within(limit(options_.dry ? reclaimable : 0));
  }
  for (const auto& [id, bytes] : disk_plan_.refused) refuse(id, bytes, listener);
  if (disk_plan_.is_short && !options_.dry) {
    listener(
        Event::note(fmt::format("note: not all torches fit in the {} that this run may add to the disk, so "
                                "each is removed after its use",
                                byte_size(disk_limit_))));
  }
  // A dry run still has to tell the cells of a refused column.
  if (options_.dry && !disk_plan_.refused.empty()) {
    run_steps(steps_for([](const Action& action) { return action.kind == Action::Kind::probe; }, true),
              listener, sink, [](const Action&) { return false; });
  }
}

void Executor::refuse(ActionId id, std::uint64_t bytes, const Listener& listener) {
  const bool is_install = graph_[id].kind == Action::Kind::install;
  const std::string reason = fmt::format(
      "No space left for {}: it needs {} of disk, and {}",
      is_install ? "torch " + graph_[id].name : "this cell's torch beside its baseline", byte_size(bytes),
      disk_limit_ == options_.disk
          ? fmt::format("--disk allows {}", byte_size(disk_limit_))
          : fmt::format("the run may add {} to {}", byte_size(disk_limit_), tools_.cache.root().string()));
  results_[id].obstacle = {State::error, reason};
  if (!is_install) return;
  results_[id].to_do.clear();
  results_[id].is_done = true;
  if (!options_.dry) listener(Event::note("error: " + reason));
}

void Executor::release_column(ActionId install) {
  ActionResult& result = results_[install];
  if (!result.column || !result.column->is_installed) return;
  // The run's report still needs the facts.
  auto facts = std::make_shared<ReadyColumn>(*result.column);
  facts->holds.clear();
  facts->is_installed = facts->made_now = false;
  result.column = std::move(facts);
  result.is_done = false;
}

void Executor::remove_column(const Step& step) {
  release_column(step.action);
  if (const auto& column = results_[step.action].column) {
    for (const Key& key : sandboxes_.entries_of(*column)) tools_.cache.remove(key);
    columns_.remove(column->base.key);
  }
  for (const DiskItemId item : step.items) {
    if (estimate_) tools_.cache.remove(estimate_->key_of(item));
  }
}

}  // namespace matrix
