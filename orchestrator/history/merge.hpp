#pragma once

#include "model/history.hpp"

namespace matrix {

/// One shard of a run, as read from its state folder.
struct ShardRun {
  std::string place;  ///< The path of the shard's state folder.
  RunInfo info;
  Lock lock;
  std::vector<Cell> cells;
};

/// The run that a set of shards makes up. It points into those shards.
struct MergedRun {
  RunInfo info;  ///< `finished` is empty unless every shard is present and finished.
  Lock lock;
  /// The shards that count. Of several attempts at a shard, the last that finished is taken.
  std::vector<const ShardRun*> shards;
};

/// Joins shards into one run. Throws BadInput if a run is not a shard or belongs to another plan, or if two
/// shards tested different things under one name.
MergedRun merge_shards(const std::vector<ShardRun>& shards);

}  // namespace matrix
