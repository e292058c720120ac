#pragma once

#include "model/history.hpp"

namespace matrix {

/// A shard as it was stored.
struct ShardRun {
  std::string place;  ///< Its state folder.
  RunInfo info;
  Lock lock;
  std::vector<Cell> cells;
};

/// The run that shards make up.
struct Merger {
  RunInfo info;  ///< It is not `finished` unless every shard is there, and finished.
  Lock lock;
  std::vector<const ShardRun*>
      shards;  ///< Those that count: of several tries at one, the last that finished.
};

/// Throws BadInput if one of them is no shard or is of another plan, or if two tested different things under
/// one name.
Merger merge_shards(const std::vector<ShardRun>& shards);

}  // namespace matrix
