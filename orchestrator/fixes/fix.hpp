#pragma once

// These functions improve the advice of a cause. A rule gives each cause its first advice, and only these
// functions change the advice afterwards.

#include "fixes/install.hpp"
#include "model/cause.hpp"

namespace matrix {

/// A change of packages that was checked, and that removes a failure.
struct Fix {
  std::string advice;  ///< What the change is, as a sentence without its full stop.
  Install install;     ///< The packages to install for the change.
};

/// Replaces the cause's advice by this fix, written as a command for `installer`.
void set_fix(Cause& cause, const Fix& fix, const Installer& installer);

/// The same for a change that takes these installs, in their order.
void set_fix(Cause& cause, const std::string& advice, const std::vector<Install>& installs,
             const Installer& installer);

/// Adds a fact that helps to choose a fix, such as where the same binary passes. The fact has no full stop.
/// It opens the advice, or becomes evidence where the cause has a command already.
void add_to_fix(Cause& cause, const std::string& fact);

}  // namespace matrix
