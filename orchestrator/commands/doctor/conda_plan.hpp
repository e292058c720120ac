#pragma once

#include "analysis/environment/examination.hpp"
#include "analysis/search/fixes.hpp"

namespace matrix {

/// What conda is to install into an environment.
struct CondaPlan {
  Strings specs;
  std::string command;  ///< It first removes pip's copies of the same packages. Empty if conda has none.
};

/// For an environment whose torch conda installed, asks conda for its own builds of the failing packages
/// beside that very torch. Those that conda has get the plan as their fix, and are taken out of `failures`.
CondaPlan mend_with_conda(const CheckServices& services, const EnvironmentReport& report,
                          std::vector<FailedPackage>& failures, const Installer& pip);

}  // namespace matrix
