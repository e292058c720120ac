#pragma once

#include "model/event.hpp"
#include "services/execute/supplies.hpp"

namespace matrix {

/// One thing that a run would have to make.
struct Chore {
  std::string action;  ///< "install", "download" or "build".
  std::string name;
  std::string reason;
  std::uint64_t bytes = 0;  ///< To download, at most.
};

/// What a run would do. A cell that would be probed is `not-run`, with the reason as its detail; one whose
/// verdict is cached is marked so.
struct Forecast {
  std::vector<Chore> chores;
  std::vector<Cell> cells;
};

/// Resolves the grid and looks in the cache. It installs no torch, and builds and probes nothing.
Forecast forecast(Supplies& supplies, bool fresh, const Listener& listener);

}  // namespace matrix
