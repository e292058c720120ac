#pragma once

#include "analysis/search/request.hpp"

namespace matrix {

/// Whether a release was made for newer or for older torches than the one that it was judged beside.
enum class Direction { unknown, newer, older };

/// Whose fault the verdict of a cell is.
struct Blame {
  std::string package;
  /// The package in which another version may cure the fault. Empty if the fault is `package`'s alone.
  std::string provider;
  Severity severity = Severity::fails;
  Cause cause;
  Direction direction = Direction::unknown;
  std::string
      undeclared;  ///< The requirement that brings a module which the package lacks, if that is known.
};

/// Whose fault this cause of the evidence's package is. `members` are the set's wheels, if they were read.
Blame blame_for(const Cause& cause, Severity severity, const Evidence& evidence,
                const std::vector<SetWheel>& members = {});

/// Reads a judged cell of a set as the search needs it. Empty if the cell gives no reason to look further.
/// `members` are the set's wheels.
std::optional<Blame> blame_of(const Cell& cell, const Evidence& evidence, const Request& request,
                              const std::vector<SetWheel>& members);

}  // namespace matrix
