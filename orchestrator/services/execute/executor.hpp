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

/// The settings of one run of a grid.
struct ExecutorOptions {
  /// The folder for the actions' log files.
  fs::path logs;
  /// How much of the machine the run may use.
  Capacity capacity;
  bool dry = false;    ///< Only resolve, and look in the cache: install, build and probe nothing.
  bool fresh = false;  ///< Probe again, whatever the cache knows.
  /// Build again, whatever the cache has.
  bool rebuild = false;
  /// A cell whose probes need a GPU that is not there counts as `unavailable`.
  bool require_gpu = false;
  int retries = 0;  ///< How often a failing cell is probed again. If it then passes, it is flaky.
  /// The target machine that every row must also support.
  MachineSpec machine;
};

/// The state and the output of one action. A pointer is null unless the action's kind produces that value and
/// has got that far.
struct ActionResult {
  /// Why the action still has to run; empty once it is done or has failed.
  std::string to_do;
  /// The most that running the action would download.
  std::uint64_t bytes = 0;
  /// The trouble that stopped the action, if any.
  std::optional<NoVerdict> obstacle;

  std::shared_ptr<const PinnedColumn> pinned_column;
  std::shared_ptr<const ReadyColumn> column;
  std::shared_ptr<const PinnedRow> pinned_row;
  std::shared_ptr<const PinnedBuild> pinned_build;
  std::shared_ptr<const Artifact> artifact;
};

/// Receives each finished cell (one extension on one torch) with its verdict. It is called from any thread.
using CellSink = std::function<void(Cell&, const Evidence&)>;

/// Carries out the installs, downloads, builds and probes of one grid of extensions (rows) and torches
/// (columns). Each action is first resolved and looked up in the cache, and runs only if its result is
/// missing. An error stops the actions that depend on the failed one, and the rest go on.
class Executor {
 public:
  Executor(const Toolbox& tools, Resolver& resolver, Pythons& pythons, Analyzer& analyzer,
           SourceTrees& sources, const Grid& grid, ExecutorOptions options);

  /// Runs the actions that `is_goal` selects, by default all, and the actions that they need.
  void execute(const Listener& listener, const CellSink& sink = {}, const Goal& is_goal = {});

  const ActionGraph& graph() const { return graph_; }
  const ActionResult& result(ActionId id) const { return results_[id]; }
  /// The result of one of an action's inputs. `id` must not be empty. Throws InfrastructureError if that
  /// input failed.
  const ActionResult& input(std::optional<ActionId> id) const;
  /// Adds to `info` what the actions found out about the rows and columns: commits, compilers, install
  /// commands and warnings.
  void annotate(RunInfo& info) const;
  /// Calls `work` in the environment of a probe action whose inputs have run. Throws InfrastructureError if
  /// one of them failed.
  void enter(const Action& probe, const std::function<void(const Python&)>& work);

 private:
  /// Looks the action up if `cores` is 0, and otherwise runs it. Returns a progress line, which may be empty.
  std::string step(ActionId id, int cores, const CellSink& sink, const BuildProgress& on_progress = {});
  void look_up(const Action& action, ActionResult& result);
  void make(const Action& action, ActionResult& result, const BuildOptions& options);
  /// Does what `step` does for a probe action, and passes the finished cell to `sink`.
  std::string step_cell(const Action& action, ActionResult& result, bool may_probe, const CellSink& sink);
  /// Fills in the cell's evidence from a failed input, from the cache or by probing. Returns false if the
  /// cell needs probing and `may_probe` is false.
  bool gather_evidence(const Action& action, ActionResult& result, bool may_probe, Cell& cell,
                       Evidence& evidence);
  /// Probes the cell and checks its linkage. The probes' results are cached unless another try may differ.
  Evidence probe_and_keep(const Action& action, const PinnedCell& cell);
  /// The evidence from the probes that an earlier run cached; empty if there is none to use. The linkage is
  /// checked again unless this run is dry. If the probes' inputs have changed, `why_stale` says how.
  std::optional<Evidence> cached_evidence(const PinnedCell& cell, std::string& why_stale);
  /// The artifacts of the rows that an action depends on. Throws InfrastructureError if one of them failed.
  std::vector<const Artifact*> dependencies(const ActionInputs& inputs) const;
  bool awaits_dependency(const Action& action) const;
  /// Which of a probe's inputs has yet to be made, as `plan` says it; empty if all are there.
  std::string awaited_by(const Action& probe) const;
  /// Resolves the probe action's cell, with the cell that its benchmarks are compared with.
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
  /// The builds that `rebuild` has discarded. Two rows with the same inputs share a build, which is redone
  /// only once.
  Memo<std::string, bool> discarded_;
};

}  // namespace matrix
