#pragma once

#include <functional>
#include <memory>

#include "analysis/analyzer/analyzer.hpp"
#include "model/agent.hpp"
#include "services/build/source.hpp"
#include "services/install/sandbox.hpp"

namespace matrix {

/// A cell, which is one row (an extension) on one column (a torch), ready to be probed: the torch is
/// installed, the extension is downloaded or built, and its requirements are resolved.
struct PinnedCell {
  const Row& row;
  const ReadyColumn& column;
  const Artifact& artifact;
  std::string column_name;
  fs::path log;
  /// The values of the placeholders, except `{source}` and `{out}`.
  StringMap values;
  /// The variables that are set for the probes.
  StringMap env;
  Indexes indexes;
  /// The rows that this row depends on.
  std::vector<const Artifact*> dependencies;
  /// The requirements of the row, its recipe and the rows that it depends on, apart from tools for tests.
  Strings needs_to_run;
  /// The resolved requirements that are installed on top of the column.
  const Pin* additions = nullptr;
  /// The cell that the benchmarks are compared with; null if there is none.
  std::shared_ptr<const PinnedCell> baseline;
  /// The cache key of the cell's environment.
  Key environment{"cells", 3};
  /// The cache key of everything that the probes are given. What else they read is kept beside their outcome.
  Key key{"verdicts", 3};

  /// Makes `other` the baseline, and adds it to `key`.
  void compare_with(PinnedCell other);
};

/// Makes the environments of cells, and runs the probes (a recipe's imports and tests) in them. Every method
/// may throw InfrastructureError.
class Prober {
 public:
  Prober(const Toolbox& tools, Resolver& resolver, Wheels& wheels, SourceTrees& sources, Sandboxes& sandboxes,
         Agent& agent, Analyzer& analyzer)
      : tools_(tools),
        resolver_(resolver),
        wheels_(wheels),
        sources_(sources),
        sandboxes_(sandboxes),
        agent_(agent),
        analyzer_(analyzer) {}

  /// Resolves what the row needs on this column. `found_at` is where a published row came from.
  PinnedCell pin(const Row& row, const Column& column, const ReadyColumn& ready, const Artifact& artifact,
                 const std::vector<const Artifact*>& dependencies, const Indexes& found_at,
                 const fs::path& log);
  /// Runs the probes, and compares the benchmarks with their baseline. `inputs` gains what they read.
  ProbeRecord probe(const PinnedCell& cell, Inputs& inputs);
  /// Adds a static check of the binaries' linkage to the results of probes from this run or an earlier one.
  /// The binaries are read in the environment that the cache keeps for the cell, which is installed only if
  /// it is missing.
  /// `libraries` gets the paths at which libraries were looked for.
  Evidence link(const PinnedCell& cell, const ProbeRecord& record, std::set<std::string>& libraries);
  /// The cell's `additions`, without pytest, its plug-ins and what only those need. What the row itself
  /// declares stays.
  Packages additions_to_run(const PinnedCell& cell);
  /// Whether `additions_to_run` can do without the cell's environment.
  bool knows_additions_to_run(const PinnedCell& cell) const;
  /// The evidence for every cell of a column whose torch does not import.
  Evidence broken_torch_evidence(const ReadyColumn& column);
  /// Calls `work` once, with the interpreter of the cell's environment as the probes get it.
  void enter(const PinnedCell& cell, const std::function<void(const Python&)>& work);

 private:
  /// The cell's environment during one call of `visit`.
  struct Site {
    const Clone& clone;
    Python python;
    /// The values of all placeholders.
    StringMap values;
  };
  SandboxRequest request_for(const PinnedCell& cell);
  /// Calls `work` in the cell's environment. With `may_repeat`, `work` may be called again.
  Inputs visit(const PinnedCell& cell, bool may_repeat, const std::function<void(Site)>& work);
  ProbeRecord run_probes(const PinnedCell& cell, Site site, std::vector<Probe> probes);
  /// Runs one more round of the named benchmark probe.
  ProbeEvidence time(const PinnedCell& cell, const std::string& probe, Inputs& inputs);

  const Toolbox& tools_;
  Resolver& resolver_;
  Wheels& wheels_;
  SourceTrees& sources_;
  Sandboxes& sandboxes_;
  Agent& agent_;
  Analyzer& analyzer_;
};

}  // namespace matrix
