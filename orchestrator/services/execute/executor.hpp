#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <set>

#include "engine/actions.hpp"
#include "engine/scheduler.hpp"
#include "model/event.hpp"
#include "services/build/builder.hpp"
#include "services/execute/prober.hpp"
#include "services/install/rows.hpp"

namespace matrix {

struct ExecutorOptions {
  fs::path logs;
  Capacity capacity;
  bool dry = false;    ///< Only resolve, and look in the cache: install, build and probe nothing.
  bool fresh = false;  ///< Probe again, whatever the cache knows.
  bool rebuild = false;
  bool require_gpu = false;
  int retries = 0;      ///< How often a failing cell is probed again. If it then passes, it is flaky.
  MachineSpec machine;  ///< What every row must also cover.
};

/// What has come of an action.
struct ActionResult {
  std::string to_do;        ///< Why it has yet to be made; empty once it is there, or cannot be.
  std::uint64_t bytes = 0;  ///< What making it would download, at most.
  std::optional<NoVerdict> obstacle;

  std::shared_ptr<const PinnedColumn> pinned_column;
  std::shared_ptr<const ReadyColumn> column;
  std::shared_ptr<const PinnedRow> pinned_row;
  std::shared_ptr<const PinnedBuild> pinned_build;
  std::shared_ptr<const Artifact> artifact;
};

/// Gets each cell as it ends, with its verdict, from any thread.
using CellSink = std::function<void(Cell&, const Evidence&)>;

/// Carries out the actions of one grid. Each is first looked up, which resolves it and asks the cache, and
/// then made if it is missing. Trouble ends the actions that it touches, and the rest goes on.
class Executor {
 public:
  Executor(const Toolbox& tools, Resolver& resolver, Pythons& pythons, Analyzer& analyzer,
           SourceTrees& sources, const Grid& grid, ExecutorOptions options);

  /// Does the goals, by default all actions, and what they need.
  void execute(const Listener& listener, const CellSink& sink = {}, const Goal& is_goal = {});

  const ActionGraph& graph() const { return graph_; }
  const ActionResult& result(ActionId id) const { return results_[id]; }
  /// The result of one of an action's inputs, which the action must have. Throws that input's trouble.
  const ActionResult& input(std::optional<ActionId> id) const;
  /// Adds what has been learnt of the run's rows and columns.
  void annotate(RunInfo& info) const;
  /// Calls `work` in the environment of a probe whose inputs are made. Throws their trouble.
  void enter(const Action& probe, const std::function<void(const Python&)>& work);

 private:
  /// Looks the action up, or with `cores` makes it. Gives a line that says what came of that.
  std::string step(ActionId id, int cores, const CellSink& sink, const BuildProgress& tell = {});
  void look_up(const Action& action, ActionResult& result);
  void make(const Action& action, ActionResult& result, const BuildMeans& means);
  std::string step_cell(const Action& action, ActionResult& result, bool may_probe, const CellSink& sink);
  /// False if the cell takes probing, and may not have it.
  bool settle(const Action& action, ActionResult& result, bool may_probe, Cell& cell, Evidence& evidence);
  /// Probes and links the cell, and keeps what the probes showed unless another try may differ.
  Evidence probe_and_keep(const Action& action, const PinnedCell& cell);
  /// The evidence of the probes that an earlier run kept, linked anew unless this run is dry.
  std::optional<Evidence> recall(const PinnedCell& cell);
  /// The rows that an action with these inputs depends on. Throws their trouble.
  std::vector<const Artifact*> beside(const ActionInputs& inputs) const;
  bool awaits_dependency(const Action& action) const;
  /// Which of a probe's inputs has yet to be made, as `plan` says it; empty if all are there.
  std::string awaited_by(const Action& probe) const;
  /// The probe's cell, with its baseline.
  PinnedCell pin_cell(const Action& probe);
  PinnedCell pin_cell(const Action& probe, const ActionInputs& inputs);
  fs::path log_of(const Action& action) const;

  const Toolbox& tools_;
  Resolver& resolver_;
  Pythons& pythons_;
  Analyzer& analyzer_;
  SourceTrees& sources_;
  const Grid& grid_;
  const ExecutorOptions options_;
  const ActionGraph graph_ = actions_of(grid_);
  Table<ActionResult, Action> results_;
  Agent agent_{tools_};
  Wheels wheels_{tools_, resolver_};
  Sandboxes sandboxes_{tools_};
  Columns columns_{tools_, resolver_, pythons_, wheels_, agent_};
  Builder builder_;
  Prober prober_{tools_, resolver_, wheels_, sources_, sandboxes_, agent_, analyzer_};
  std::mutex mutex_;
  std::set<std::string> probed_;  ///< The keys of the evidence that this run has kept.
  Memo<std::string, bool>
      discarded_;  ///< Two rows with the same inputs are one build, to be made again once.
};

}  // namespace matrix
