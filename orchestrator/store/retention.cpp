#include "store/retention.hpp"

#include <algorithm>
#include <limits>
#include <set>

#include "history/comparison.hpp"
#include "store/run_files.hpp"
#include "store/timelines.hpp"

namespace matrix {
namespace {

/// Whether the run has a verdict for a cell that none of the `later` runs has one for.
bool has_last_verdict(const Run& run, const std::vector<PastRun>& later) {
  std::vector<bool> last;
  last.reserve(run.cells.size());
  for (const Cell& cell : run.cells) last.push_back(is_verdict(cell.state));
  Comparison comparison(run);
  for (const PastRun& past : later) {
    const auto states = comparison.add_earlier_run(past);
    for (std::size_t place = 0; place < states.size(); ++place) {
      if (const auto& known = states[place]; known && is_verdict(known->state)) last[place] = false;
    }
  }
  return std::ranges::count(last, true) > 0;
}

/// Adds what the next run of the same matrix and `--only` will be compared with.
void add_baselines(const Store& store, RunInfo next, std::set<std::int64_t>& spared) {
  next.id = std::numeric_limits<std::int64_t>::max();
  std::vector<PastRun> later;
  for (const std::int64_t id : store.runs_before(next, Store::remembered_runs)) {
    if (later.empty() || has_last_verdict(store.load(id), later)) spared.insert(id);
    later.push_back(store.past(id));
  }
}

}  // namespace

std::size_t keep_newest(Store& store, const fs::path& state, std::size_t keep) {
  std::vector<std::int64_t> runs = store.newest_runs();
  const bool is_in_use = store.is_in_use();
  std::set<std::int64_t> spared;
  std::set<std::pair<std::string, Strings>> matrices;
  std::set<std::string> named;
  for (std::size_t place = 0; place < runs.size(); ++place) {
    const RunInfo info = store.info(runs[place]);
    if (!info.replay && matrices.emplace(info.name, info.only).second) add_baselines(store, info, spared);
    if (place < keep || (is_in_use && info.finished.empty())) spared.insert(info.id);
    if (spared.contains(info.id)) named.insert(info.baseline);
  }
  std::erase_if(runs,
                [&](std::int64_t id) { return spared.contains(id) || named.contains(std::to_string(id)); });
  // The runs that stay must not lose the dates of their failures.
  for (const std::int64_t id : runs.empty() ? std::set<std::int64_t>() : spared)
    store_missing_dates(store, id);
  // Files first: if we are killed, the database still knows what is left to drop.
  for (const std::int64_t id : runs) {
    remove_logs(state, id);
    fs::remove(lock_file_of(state, id));
  }
  store.drop_runs(runs);
  return runs.size();
}

}  // namespace matrix
