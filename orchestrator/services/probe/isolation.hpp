#pragma once

#include "model/evidence.hpp"

namespace matrix {

/// Where a cell's libraries may come from.
struct Bounds {
  std::string cache;    ///< Everything of ours lies under this,
  Strings own;          ///< and of that, only these folders are this cell's.
  std::string runtime;  ///< The folder of the libraries that replace the host's, if any.
};

/// Checks, from what the probes had mapped, that torch came from the column and `runtime` libraries from
/// there, and that nothing came from another environment. Fills in `misplaced` and `borrowed`.
void check_isolation(const Bounds& bounds, Evidence& evidence);

}  // namespace matrix
