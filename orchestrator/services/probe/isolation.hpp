#pragma once

#include "model/evidence.hpp"

namespace matrix {

/// The folders from which a cell (a test of one extension on one torch) may load libraries.
struct AllowedFolders {
  /// The cache's root, under which all of this program's environments lie.
  std::string cache;
  /// The folders that belong to this cell. The rest of the cache is off limits.
  Strings own;
  std::string runtime;  ///< The folder of the libraries that replace the host's, if any.
};

/// Checks the libraries that the probes loaded: torch must come from the cell's own environment, the
/// libraries that `runtime` has must come from `runtime`, and nothing may come from another environment.
/// Fills in the evidence's `misplaced` and `borrowed`.
void check_isolation(const AllowedFolders& bounds, Evidence& evidence);

}  // namespace matrix
