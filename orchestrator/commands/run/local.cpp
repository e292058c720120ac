#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "commands/run/executors.hpp"
#include "commands/run/fingerprint.hpp"
#include "commands/run/published_failures.hpp"
#include "engine/shards.hpp"
#include "history/expectations.hpp"
#include "model/fail_on.hpp"
#include "store/shards.hpp"
#include "system/signals/signals.hpp"

namespace matrix {
namespace {

/// Takes the other shards' cells out of the grid, and gives the places that they had.
std::vector<bool> keep_shard(Grid& grid, const Shard& shard) {
  const std::vector<int> dealt = assign_shards(grid, shard.count);
  std::vector<bool> elsewhere;
  std::vector<Slot> own;
  for (std::size_t place = 0; place < dealt.size(); ++place) {
    elsewhere.push_back(dealt[place] != shard.index);
    if (!elsewhere.back()) own.push_back(grid.slots[place]);
  }
  grid.slots = std::move(own);
  return elsewhere;
}

/// A warning for each working tree that is not what the replayed run tested, since no lock holds one.
Strings moved_trees(const RunInfo& locked, const RunInfo& now) {
  Strings warnings;
  const auto state_of = [](const RowInfo& row) {
    return fmt::format("{:.12}{}", row.commit, row.uncommitted ? " with uncommitted changes" : "");
  };
  for (const RowInfo& row : now.rows) {
    const auto then = std::ranges::find(locked.rows, row.name, &RowInfo::name);
    if (then == locked.rows.end() || then->commit.empty() || row.commit.empty() ||
        state_of(*then) == state_of(row))
      continue;
    append_once(warnings,
                fmt::format("run {} tested {} at {}, and this run at {}; check out that commit to repeat it",
                            locked.id, row.recipe, state_of(*then), state_of(row)));
  }
  return warnings;
}

}  // namespace

std::int64_t run_locally(Session& session, Store& store, const RunOptions& options,
                         const VerdictsStored& stored) {
  const Stopwatch watch;
  session.services.tools.cache.sweep();
  Grid grid = session.lay_out();
  Run run = session.new_run(grid);
  std::vector<bool> elsewhere;
  if (!options.shard.empty()) {
    Shard shard = parse_shard(options.shard);
    Strings flags{std::to_string(options.retries), options.require_gpu ? "gpu" : ""};
    append(flags, options.fail_on);
    shard.plan = fingerprint(session, grid, flags);
    elsewhere = keep_shard(grid, shard);
    run.info.shard = shard;
  }
  RunInfo info = store.add_run(std::move(run), session.services.recorder().lock(), elsewhere);
  Executor executor = session.executor(grid, {.logs = start_logs(options.state, info.id),
                                              .require_gpu = options.require_gpu,
                                              .retries = options.retries});
  const auto save_info = [&] {
    executor.annotate(info);
    info.seconds = watch.seconds();
    store.update_run(info, session.services.recorder().lock());
  };

  PublishedFailures failures(grid);
  session.services.listener({Event::Kind::planned, grid.slots.size()});
  try {
    executor.execute(session.services.listener, [&](Cell& cell, const Evidence& evidence) {
      // The search for a fix would take a release with the same warning, so a warning keeps its own advice.
      const bool is_counted_warning = apply_fail_on(session.matrix.fail_on, cell);
      apply_expectations(session.matrix.expect, cell);
      store.save_cell(info.id, cell, evidence);
      session.services.listener(Event::ended(cell.id, cell.state));
      if (!is_counted_warning) failures.note(cell, evidence);
    });
    const auto show = [&] {
      info.finished = time_now();
      save_info();
      stored(info.id, failures.without_fix());
    };
    // A replay asks no index.
    for (const auto& [cell, evidence] :
         failures.with_new_fixes(session, executor, !info.replay, stored ? show : std::function<void()>()))
      store.save_cell(info.id, cell, evidence);
  } catch (const Interrupted&) {
    save_info();
    throw;
  }
  executor.annotate(info);
  Strings warnings = info.replay ? moved_trees(session.locked(), info) : Strings();
  if (const Strings asked = session.services.recorder().unlocked(); info.replay && !asked.empty())
    warnings.push_back("the lock had no answer, so the index was asked, for: " + join(asked, "; "));
  for (const std::string& warning : warnings) session.services.listener(Event::note("warning: " + warning));
  append(info.warnings, warnings);
  info.finished = time_now();
  save_info();
  return info.id;
}

}  // namespace matrix
