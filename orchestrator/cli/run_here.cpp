#include <cmath>

#include "cli/run.hpp"
#include "engine/shards.hpp"
#include "history/expectations.hpp"
#include "services/execute/executor.hpp"
#include "services/execute/fingerprint.hpp"
#include "services/host/capacity.hpp"
#include "store/shards.hpp"
#include "system/signals/signals.hpp"

namespace matrix {
namespace {

/// Takes the other shards' cells out of the grid, and gives the places that they had.
std::vector<bool> keep_shard(Grid& grid, const Shard& shard) {
  const std::vector<int> dealt = deal_shards(grid, shard.count);
  std::vector<bool> elsewhere;
  std::vector<Slot> own;
  for (std::size_t place = 0; place < dealt.size(); ++place) {
    elsewhere.push_back(dealt[place] != shard.index);
    if (!elsewhere.back()) own.push_back(grid.slots[place]);
  }
  grid.slots = std::move(own);
  return elsewhere;
}

}  // namespace

std::int64_t run_here(Session& session, Store& store, const RunOrder& order) {
  const auto start = std::chrono::steady_clock::now();
  const LockRecorder& pins = session.workshop.pins;
  session.tools.cache.sweep();
  Grid grid = session.lay_out(order.only);
  Run run = session.new_run(grid);
  const ScratchFolder unused;
  Supplies(session.workshop, session.matrix, grid, unused.path()).describe(run.info);
  std::vector<bool> elsewhere;
  if (!order.shard.empty()) {
    Shard shard = parse_shard(order.shard);
    shard.plan = fingerprint(session.workshop, session.matrix, grid,
                             {std::to_string(order.retries), order.require_gpu ? "gpu" : ""});
    elsewhere = keep_shard(grid, shard);
    run.info.shard = shard;
  }
  RunInfo info = store.add_run(std::move(run), pins.lock(), elsewhere);
  Supplies supplies(session.workshop, session.matrix, grid, logs_of(order.state, info.id));
  const auto save_info = [&] {
    supplies.update(info);
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    info.seconds = std::round(taken.count() * 100) / 100;
    store.update_run(info, pins.lock());
  };

  const RunOptions options{machine_capacity(order.jobs), order.fresh, order.require_gpu, order.retries};
  session.progress.expect_cells(grid.slots.size());
  try {
    run_grid(supplies, options, session.progress.listener(), [&](Cell& cell, const Evidence& evidence) {
      apply_expectations(session.matrix.expect, cell);
      store.save_cell(info.id, cell, evidence);
      session.progress.count_cell(cell.state);
    });
  } catch (const Interrupted&) {
    save_info();
    throw;
  }
  if (const Strings asked = pins.unlocked(); info.replay && !asked.empty()) {
    info.warnings.push_back("the lock had no answer, so the index was asked, for: " + join(asked, "; "));
    session.progress.say("warning: " + info.warnings.back());
  }
  info.finished = time_now();
  save_info();
  return info.id;
}

}  // namespace matrix
