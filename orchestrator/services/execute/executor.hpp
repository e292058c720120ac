#pragma once

#include "engine/scheduler.hpp"
#include "model/event.hpp"
#include "services/execute/supplies.hpp"

namespace matrix {

struct RunOptions {
  Capacity capacity;
  bool fresh = false;  ///< Probe again, whatever the cache knows.
  bool require_gpu = false;
  int retries = 0;  ///< How often a failing cell is probed again. If it then passes, it is flaky.
};

/// Gets each cell as it ends, judged and diagnosed, from any thread.
using CellSink = std::function<void(Cell&, const Evidence&)>;

/// Installs, builds and probes a grid. Trouble ends in the cells that it touches, and the rest goes on.
void run_grid(Supplies& supplies, const RunOptions& options, const Listener& listener, const CellSink& sink);

}  // namespace matrix
