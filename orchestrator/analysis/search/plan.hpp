#pragma once

#include "analysis/search/conda_plan.hpp"

namespace matrix {

/// A set or an environment in which some published packages fail.
struct BrokenSet {
  Packages packages;  ///< What must stay in the set, with torch. A package need have no URL.
  Versions others;    ///< What else is installed, and moves only if one of `packages` requires that.
  Strings constraints;
  std::vector<FailedPackage> failures;    ///< All have the same torch, Python and indexes.
  std::string path;                       ///< Where `matrix find --from` reads the set, if a file has it.
  Strings add_command;                    ///< For a lock, as `SetForm::add_command` gives it.
  std::set<std::string> read;             ///< The pins of the wheels that the verdict has read.
  std::optional<CondaEnvironment> conda;  ///< Set if conda installed torch.
  Budget budget = fix_budget();
};

/// The one change that mends the failures of a set.
struct Plan {
  Strings requirements;
  std::vector<Install> installs;  ///< Those for pip or uv, in their order.
  std::string command;            ///< The whole plan, with conda's part first. Empty if no change is known.
};

/// Searches for the smallest change that mends all failures that another release can mend, within the budget
/// of a fix. Beside conda's torch, conda's own builds come first. Each of those failures gets the plan as its
/// fix, or else what is known without one. `also` are requirements that the plan installs too, unless it
/// replaces torch. Before any index is asked, `show_verdict` is called as `show_without_fixes` does.
Plan find_plan(const CheckServices& services, const Interpreter& python, BrokenSet set, const Strings& also,
               const Installer& installer, const std::function<void()>& show_verdict);

}  // namespace matrix
