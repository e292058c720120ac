#pragma once

#include <functional>
#include <memory>

#include "analysis/analyzer/analyzer.hpp"
#include "model/agent.hpp"
#include "services/build/source.hpp"
#include "services/install/sandbox.hpp"

namespace matrix {

/// A cell whose column is installed, whose row is at hand, and whose every input is decided.
struct PinnedCell {
  const Row& row;
  const ReadyColumn& column;
  const Artifact& artifact;
  std::string column_name;
  fs::path log;
  StringMap values;  ///< Of the placeholders, but for `{source}` and `{out}`.
  StringMap env;
  Indexes indexes;
  std::vector<const Artifact*> beside;  ///< The rows that it depends on.
  const Pin* additions = nullptr;
  std::shared_ptr<const PinnedCell> baseline;
  Key environment{"cells", 3};
  Key key{"verdicts", 2};  ///< Of all that the outcome of the probes depends on.

  void compare_with(PinnedCell other);
};

/// Makes the environments of cells, and gathers evidence in them. Every method throws InfrastructureError.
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
                 const std::vector<const Artifact*>& beside, const Indexes& found_at, const fs::path& log);
  /// Runs the probes, and compares the benchmarks with their baseline.
  ProbeRecord probe(const PinnedCell& cell);
  /// The whole evidence of a cell, whose probes ran in this run or an earlier one. The binaries are read in
  /// the environment that the cache keeps for the cell, which is installed only if it is missing.
  Evidence link(const PinnedCell& cell, const ProbeRecord& record);
  /// The evidence of any cell of a column whose torch does not import.
  Evidence of_broken(const ReadyColumn& column);
  /// Calls `work` once, with the interpreter of the cell's environment as the probes get it.
  void enter(const PinnedCell& cell, const std::function<void(const Python&)>& work);

 private:
  /// The cell's environment, while it is lent.
  struct Site {
    const Clone& clone;
    Python python;
    StringMap values;  ///< Of all placeholders.
  };
  SandboxRequest request_for(const PinnedCell& cell);
  void visit(const PinnedCell& cell, bool may_repeat, const std::function<void(Site)>& work);
  ProbeRecord run_probes(const PinnedCell& cell, Site site, std::vector<Probe> probes);
  ProbeEvidence time(const PinnedCell& cell, const std::string& probe);

  const Toolbox& tools_;
  Resolver& resolver_;
  Wheels& wheels_;
  SourceTrees& sources_;
  Sandboxes& sandboxes_;
  Agent& agent_;
  Analyzer& analyzer_;
};

}  // namespace matrix
