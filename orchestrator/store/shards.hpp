#pragma once

#include "history/merge.hpp"
#include "store/run_files.hpp"

namespace matrix {

/// Reads the last run of a state folder, and the other shards of the same plan that directly precede it
/// there. Empty if the folder holds no run.
std::vector<ShardRun> read_shards(const fs::path& state);

/// Stores the merged run in `store`, with the shards' evidence, and copies their logs into `state`. The cells
/// of a missing shard are `not-run`.
RunInfo store_merged(const MergedRun& merged, Store& store, const fs::path& state);

}  // namespace matrix
