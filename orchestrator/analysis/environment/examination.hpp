#pragma once

#include "analysis/analyzer/analyzer.hpp"
#include "model/event.hpp"
#include "model/findings.hpp"
#include "services/tools/toolbox.hpp"

namespace matrix {

/// Which installed Python environment to examine, and what to try in it.
struct ExaminationOptions {
  std::string python;      ///< An interpreter, an environment's folder or a name on PATH; empty for `python`.
  Strings libraries;       ///< Files from outside the environment, to be loaded as well.
  std::string error_text;  ///< A pasted error. If it names extensions, only those are examined.
  MachineSpec machine;     ///< The GPUs, driver and platform to judge for.
  Strings imported;  ///< The normalized names of packages to import even if no binary of theirs uses torch.
  std::map<std::string, Recipe> recipes;    ///< The recipes whose probes are run, by normalized package name.
  Listener listener = [](const Event&) {};  ///< Is told which package is being read or imported.
};

/// The result for one installed package.
struct PackageReport {
  Evidence evidence;
  Verdict verdict;
  bool published = false;         ///< Whether the package was installed from a wheel.
  std::size_t first_finding = 0;  ///< The index of the package's first cause in the report's findings.
  std::size_t findings = 0;       ///< How many findings, from that index on, are the package's.
};

/// The result for a whole environment.
struct EnvironmentReport {
  Findings findings;  ///< The faults and warnings to show the user.
  /// torch comes first. A package that fails only beside others is listed a second time.
  std::vector<PackageReport> packages;
  fs::path interpreter;
  PythonFacts python;
  bool torch_from_conda = false;  ///< Whether conda installed the torch.
};

/// Reads every torch extension in an environment, imports each in a process of its own, and then imports all
/// together. Throws BadInput if there is no such Python or file.
EnvironmentReport examine_packages(const Toolbox& tools, Analyzer& analyzer,
                                   const ExaminationOptions& options);

}  // namespace matrix
