#pragma once

#include "model/run.hpp"

namespace matrix {

/// A set of package versions that `matrix find` considered and rejected.
struct Rejection {
  Strings packages;  ///< The set's torch, and the packages that the cause is about.
  Cause cause;       ///< Why the set was rejected.

  /// The packages in words: "torch 2.8.0 with ext 1.0".
  std::string subject() const {
    std::string words;
    for (std::size_t i = 0; i < packages.size(); ++i)
      words += (i == 0 ? "" : i == 1 ? " with " : ", ") + replace_all(packages[i], "==", " ");
    return words;
  }
  std::string text() const { return subject() + ": " + cause.summary; }
};

/// A named package that is not at its newest release.
struct HeldBack {
  std::string package;
  std::string version;
  std::string newest;  ///< The newest release that its own requirement allows.
  std::string why;
};

/// How a package differs from the set that the search started from.
struct PackageChange {
  std::string package;
  std::string from;  ///< Empty for a package that is added.
  std::string to;    ///< Empty for a package that is no longer needed.
  std::string why;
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
  /// The shell command that installs the set. Without a set, this is the command of `nearest` if that only
  /// overrides a declared pin.
  std::string command;
  Strings packages;  ///< A pin for every package of the set.
  std::vector<HeldBack> held_back;
  std::vector<PackageChange> changes;  ///< How the set differs from the one that the search started from.
  Strings lost;           ///< The GPUs and drivers that the old set served and this one does not.
  bool judged = false;    ///< Every package that uses torch has a verdict, and none is in doubt.
  Strings ran;            ///< What was imported and tested, where the set was installed.
  std::string lock;       ///< The whole set as the text of a file, if one was asked for. JSON lacks it.
  bool verified = false;  ///< The set was installed and tried, not only read.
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
