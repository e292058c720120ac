#pragma once

#include "analysis/analyzer/analyzer.hpp"
#include "model/findings.hpp"
#include "services/tools/toolbox.hpp"

namespace matrix {

struct ExaminationOptions {
  std::string python;
  Strings libraries;
  std::string complaint;
  MachineSpec machine;
  Strings imported;  ///< The normal names of packages to import though they have no binary of torch's.
  std::map<std::string, Recipe> recipes;  ///< By the same names, those whose probes are run.
};

struct Examined {
  Evidence evidence;
  Verdict verdict;
  bool published = false;  ///< It was installed from a wheel.
  std::size_t first_finding = 0;
  std::size_t findings = 0;  ///< How many, from that place on, are its own.
};

struct Checkup {
  Findings findings;
  std::vector<Examined> packages;  ///< torch first. One that fails only beside others comes a second time.
  fs::path interpreter;
  PythonFacts python;
  bool torch_is_condas = false;
};

/// Reads every extension of torch in an environment, and imports each in an interpreter of its own, and then
/// all together. Throws BadInput if there is no such Python or file.
Checkup examine_packages(const Toolbox& tools, Analyzer& analyzer, const ExaminationOptions& options);

}  // namespace matrix
