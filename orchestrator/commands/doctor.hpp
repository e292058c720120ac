#pragma once

#include "model/findings.hpp"
#include "services/tools/toolbox.hpp"

namespace matrix {

struct DoctorOptions {
  std::string python;  ///< An interpreter, an environment's folder or a name on PATH; empty for `python`.
  Strings libraries;   ///< Files from outside the environment, to be loaded as well.
  /// A pasted error. If it names some of the environment's extensions, only those are examined.
  std::string complaint;
};

/// Examines an environment with its owner's variables, and writes nothing to it: reads every extension of
/// torch, and imports each in an interpreter of its own. Throws BadInput if there is no such Python or file.
Findings examine_environment(const Toolbox& tools, const DoctorOptions& visit);

}  // namespace matrix
