#pragma once

#include <optional>

#include "analysis/search/fixes.hpp"

namespace matrix {

/// The installed torch as conda knows it.
struct CondaTorch {
  std::string spec;  ///< "pytorch=2.6.0=cpu_mkl_py312_100"
  Strings channels;  ///< Empty for conda-forge.
};

/// An environment whose torch conda installed.
struct CondaEnvironment {
  std::string prefix;               ///< Empty for the one that is active where the command is run.
  std::optional<CondaTorch> torch;  ///< If empty, it is read from the records in `prefix`.
};

/// What conda is to install into an environment.
struct CondaPlan {
  Strings specs;
  std::string command;  ///< It first removes pip's copies of the same packages. Empty if conda has none.
};

/// For an environment whose torch conda installed, asks conda for its own builds of the failing packages
/// beside that very torch. Those that conda has get the plan as their fix, and are taken out of `failures`.
CondaPlan mend_with_conda(const CheckServices& services, const CondaEnvironment& environment,
                          std::vector<FailedPackage>& failures, const Installer& pip);

}  // namespace matrix
