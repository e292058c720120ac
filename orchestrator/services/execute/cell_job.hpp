#pragma once

#include "services/execute/supplies.hpp"
#include "services/install/clone.hpp"

namespace matrix {

/// The work of one cell whose column is installed and whose row is at hand. Every method throws
/// InfrastructureError.
class CellJob {
 public:
  /// Resolves what the row needs on this column.
  CellJob(Supplies& supplies, const Slot& slot);

  /// The hash of all that the verdict depends on.
  std::string inputs() const { return verdict_key_.hash(); }
  /// The evidence of an earlier run with the very same inputs.
  std::optional<Evidence> recall() const;
  /// Why there is none.
  std::string why_new() const;
  /// Keeps the evidence for `recall`.
  void keep(const Evidence& evidence) const;

  /// Makes a copy of the cell's environment in `scratch`, and gives its interpreter as the probes get it.
  Python spare_environment(const Entry& scratch) const;
  /// Runs the probes, compares the benchmarks with their baseline, and inspects the binaries.
  Evidence probe() const;
  /// One more round of the named benchmark probe, on one thread, in a new interpreter.
  ProbeEvidence time(const std::string& probe) const;

 private:
  bool uses_source() const;
  /// Makes the cell's environment as `env` in the folder.
  void create(const fs::path& folder) const;
  /// The values of the placeholders. Where `{source}` is used, it is copied into `scratch`.
  StringMap values(const Entry& environment, const Entry& scratch) const;
  Python interpreter(const Entry& environment, const StringMap& values) const;
  Evidence run_probes(std::vector<Probe> probes, bool timing) const;

  Workshop& workshop_;
  const Row& row_;
  const ReadyColumn& column_;
  const Artifact& artifact_;
  std::string id_;
  fs::path log_;
  StringMap values_;
  StringMap env_;
  Indexes indexes_;
  const Pin* additions_ = nullptr;
  std::unique_ptr<CellJob> baseline_;
  std::string baseline_name_;
  Key environment_key_{"cells", 1};
  Key verdict_key_{"verdicts", 1};
};

}  // namespace matrix
