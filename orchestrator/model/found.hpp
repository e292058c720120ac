#pragma once

#include "model/run.hpp"

namespace matrix {

/// A set of package versions that `matrix find` considered and rejected.
struct Rejection {
  Strings packages;  ///< The set's torch, and the packages that the cause is about.
  Cause cause;       ///< Why the set was rejected.
};

/// The set that comes nearest to the user's requirements, where they cannot all be met.
struct NearestSet {
  std::string dropped;  ///< The requirement that the set does not meet.
  Strings install;      ///< The set, as requirements to install.
  std::string command;  ///< The shell command that installs the set.
};

/// The answer of `matrix find`, which searches for versions of torch and of extensions that work together.
struct Found {
  bool found = false;  ///< A set that meets all requirements was found.
  Strings install;     ///< That set, as requirements to install.
  /// The shell command that installs the set. Without a set, this is the command that builds the packages
  /// that are published only as source, if there are any.
  std::string command;
  bool verified = false;            ///< The set was installed and tried, not only read.
  std::vector<Rejection> rejected;  ///< The sets that were rejected, newest first.
  std::vector<Cell> cells;          ///< The verdicts on single packages beside a torch.
  std::string summary;              ///< The answer in a sentence.
  Strings conflict;                 ///< The fewest of the user's requirements that no set meets together.
  std::optional<NearestSet> nearest;
  Strings warnings;
  std::string python;    ///< The Python version that the search was for.
  MachineSpec machine;   ///< The machine that the search was for.
  bool complete = true;  ///< Every index answered, and every release that mattered could be read.
};

}  // namespace matrix
