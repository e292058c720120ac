#include "store/timelines.hpp"

#include <algorithm>

#include "history/timeline.hpp"

namespace matrix {
namespace {

void follow_back(const Store& store, Run& run, bool only_dates) {
  Timeline timeline(run, Store::remembered_runs);
  for (const std::int64_t earlier : store.all_runs_before(run.info)) {
    if (only_dates && !timeline.needs_earlier_runs()) break;
    const PastRun past = store.past(earlier, false);
    if (past.info.replay) continue;
    timeline.add_earlier_run(past, [&](const std::string& id) { return store.cell(earlier, id); });
  }
  timeline.finish();
}

}  // namespace

void add_timeline(const Store& store, Run& run) { follow_back(store, run, false); }

void store_missing_dates(Store& store, std::int64_t id) {
  Run run = store.load(id);
  if (run.info.shard || std::ranges::none_of(run.cells, [](const Cell& cell) {
        return is_failure(cell.state) && !cell.failing_since;
      }))
    return;
  follow_back(store, run, true);
  store.save_dates(run);
}

}  // namespace matrix
