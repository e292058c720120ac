#pragma once

#include "analysis/check/whole_set.hpp"
#include "analysis/search/install_line.hpp"
#include "commands/find/find.hpp"

namespace matrix {

/// The set that --from names, as `check -r` reads and judges it.
struct OldSet {
  std::string python;
  Packages packages;        ///< A package has no URL where the set names no file for it.
  Strings of_conda;         ///< The names of those that conda installed, which pip must leave alone.
  Strings unnamed;          ///< A sentence for each package that has no version, and so is in no list.
  bool is_partial = false;  ///< The environment has more packages than `packages`.
  CheckInput torch;
  Indexes indexes;          ///< Those that the set's own file names.
  std::vector<Cell> cells;  ///< The verdicts of the set as it is.
  Installer installer;      ///< It names an interpreter if the set is an environment on this machine.

  /// Makes the request one for the smallest change to this set.
  void start(IndexClient& client, Request& request) const;
  /// A sentence for each package that the request has to leave out, and that may not work in the solution.
  Strings unjudged(const Request& request, const Solution& solution) const;
};

/// Throws BadInput and InfrastructureError as `check -r` does.
OldSet read_old_set(const CheckServices& services, const SetFiles& files, const FindOptions& options);

/// A sentence for each package that serves fewer GPUs or drivers in the cells `after` than in those `before`.
Strings lost_support(const std::vector<Cell>& before, const std::vector<Cell>& after);

}  // namespace matrix
