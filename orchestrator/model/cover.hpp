#pragma once

#include "model/run.hpp"

namespace matrix {

/// One build of an extension, with the torch builds that it works on.
struct CoveringBuild {
  std::string row;  ///< The name of the build's row in the grid.
  Strings columns;  ///< The names of all torch builds (columns) on which the build passes.

  bool operator==(const CoveringBuild&) const = default;
};

/// The fewest builds of one extension that together pass on every torch build (column) on which any build of
/// the extension passes. These are the builds that a publisher needs to ship.
struct Cover {
  std::string extension;
  Strings pythons;  ///< The Python versions for which this set of builds is the answer.
  std::vector<CoveringBuild> builds;
  bool exact = true;  ///< False if the set is not proven to be the smallest.
  Strings uncovered;  ///< The columns on which every build fails.
  Strings undecided;  ///< The columns on which no build passes, and some builds have no verdict.
};

}  // namespace matrix
