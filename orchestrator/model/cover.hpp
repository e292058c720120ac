#pragma once

#include "model/run.hpp"

namespace matrix {

struct CoveringBuild {
  std::string row;
  Strings columns;  ///< All on which it passes.

  bool operator==(const CoveringBuild&) const = default;
};

/// The fewest builds of one extension that between them pass on every column on which any of its builds does.
struct Cover {
  std::string extension;
  Strings pythons;  ///< Those for which this is the answer.
  std::vector<CoveringBuild> builds;
  bool exact = true;
  Strings uncovered;  ///< Columns on which every build fails.
  Strings undecided;  ///< Columns on which none passes, and some have no verdict.
};

}  // namespace matrix
