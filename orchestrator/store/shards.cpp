#include "store/shards.hpp"

#include <fmt/format.h>

#include <set>

namespace matrix {

std::vector<ShardRun> read_shards(const fs::path& state) {
  std::vector<ShardRun> shards;
  if (!fs::exists(Store::file_in(state))) return shards;
  const Store store(state, Store::Open::existing);
  std::string plan;
  std::set<int> seen;
  for (const std::int64_t id : store.newest_runs()) {
    const std::optional<Shard> shard = store.info(id).shard;
    if (shard && shards.empty()) plan = shard->plan;
    const bool belongs = shard && shard->plan == plan && seen.insert(shard->index).second;
    if (!belongs && !shards.empty()) break;
    Run run = store.load(id);
    shards.push_back({state, std::move(run.info), store.lock(id), std::move(run.cells)});
    if (!belongs) break;
  }
  return shards;
}

RunInfo store_merged(const MergedRun& merged, Store& store, const fs::path& state) {
  const ShardRun& first = *merged.shards.front();
  Run outline{merged.info, Store(first.place, Store::Open::existing).outline(first.info.id)};
  // If we are killed half way, it must not look whole.
  outline.info.finished.clear();
  for (Cell& cell : outline.cells) cell.detail = "its shard is missing";
  RunInfo info = store.add_run(std::move(outline), merged.lock);

  const fs::path logs = start_logs(state, info.id);
  for (const ShardRun* shard : merged.shards) {
    const fs::path theirs = logs_of(shard->place, shard->info.id);
    const fs::path ours = logs / fmt::format("shard-{}", shard->info.shard.value_or(Shard()).index);
    fs::create_directories(ours);
    if (fs::exists(theirs))
      fs::copy(theirs, ours, fs::copy_options::overwrite_existing | fs::copy_options::recursive);
    store.adopt(info.id, Store(shard->place, Store::Open::existing), shard->info.id, [&](Cell& cell) {
      const fs::path log = ours / file_name(cell.log);
      cell.log = fs::is_regular_file(log) ? log.string() : "";
      cell.change.clear();
    });
  }
  info.finished = merged.info.finished;
  store.update_run(info, merged.lock);
  return info;
}

}  // namespace matrix
