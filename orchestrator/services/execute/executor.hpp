#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <set>

#include "engine/actions.hpp"
#include "engine/disk_plan.hpp"
#include "engine/scheduler.hpp"
#include "model/event.hpp"
#include "services/build/builder.hpp"
#include "services/execute/disk_estimate.hpp"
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
  /// The most bytes that the run may add to the disk; empty for what is free, less a margin.
  std::optional<std::uint64_t> disk;
};

/// The state and the output of one action. A pointer is null unless the action's kind produces that value and
/// has got that far.
struct ActionResult {
  /// Why the action still has to run; empty once it is done or has failed.
  std::string to_do;
  /// Whether the action has its result, or has failed.
  bool is_done = false;
  /// The bytes that the action would download, less those that an earlier action downloads too.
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
///
/// Before anything is installed, the cells whose verdicts are known are finished, and the other actions are
/// ordered so that they fit the disk.
class Executor {
 public:
  Executor(const Toolbox& tools, Resolver& resolver, Pythons& pythons, Analyzer& analyzer,
           SourceTrees& sources, const Grid& grid, ExecutorOptions options);

  /// Runs the actions that `is_goal` selects, by default all, and the actions that they need. With a
  /// goal, every column is installed and stays.
  void execute(const Listener& listener, const CellSink& sink = {}, const Goal& is_goal = {});

  /// What `execute` has planned for the disk, and the most that it may add.
  const DiskPlan& disk_plan() const { return disk_plan_; }
  std::uint64_t disk_limit() const { return disk_limit_; }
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
  /// A step for each action that `is_goal` picks and, unless `alone` is set, for all that those need.
  std::vector<Step> steps_for(const Goal& is_goal, bool alone = false) const;
  /// Looks up each action that is not done, and runs it if its result is missing and `may_run` picks it.
  void run_steps(const std::vector<Step>& steps, const Listener& listener, const CellSink& sink,
                 const Goal& may_run);
  /// Resolves the columns and the published rows. For a column that is not installed but whose facts are
  /// known, it also finishes the builds and cells that the cache has. A dry run looks up every action.
  void survey(const Listener& listener, const CellSink& sink);
  /// Ends each build whose toolchain does not fit a column that is not installed yet.
  void check_toolchains(const Listener& listener);
  /// For each install, how many unfinished actions need its column.
  std::map<ActionId, std::size_t> count_users() const;
  /// Surveys the actions, plans them within the disk's limit, and refuses those that cannot fit.
  void fit_to_disk(const Listener& listener, const CellSink& sink);
  void plan_within(std::uint64_t limit);
  void refuse(ActionId id, std::uint64_t bytes, const Listener& listener);
  /// Gives up this run's hold on the install's environment, so that it can be removed.
  void release_column(ActionId install);
  void remove_column(const Step& step);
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
  /// Keeps a cell's whole evidence for runs in which its column is not installed. `probes` is the cached
  /// record that it was made from, and `libraries` are the paths at which libraries were looked for.
  void note_evidence(const PinnedCell& cell, const Evidence& evidence, const std::string& probes,
                     const std::set<std::string>& libraries);
  /// The JSON of the evidence that `note_evidence` kept, if it is that of `probes` and its libraries are
  /// unchanged.
  std::optional<std::string> noted_evidence(const PinnedCell& cell, const std::string& probes);
  Key evidence_key(const PinnedCell& cell);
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
  /// The hash of the user's own torch records, on which the linkage depends.
  Memo<int, std::string> own_records_;
  bool is_surveying_ = false;
  std::optional<DiskEstimate> estimate_;
  DiskPlan disk_plan_;
  std::uint64_t disk_limit_ = 0;
};

}  // namespace matrix
