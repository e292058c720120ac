#pragma once

#include "engine/grid.hpp"

namespace matrix {

/// Slurm's arrays end here by default.
inline constexpr int shard_limit = 1000;

/// "2/3". Throws BadInput.
Shard parse_shard(const std::string& text);

/// The shard, from 1 to `count`, of each slot. It follows from the grid alone, so machines agree on it. Cells
/// that share a torch or a build stay together while there are such groups enough for every shard. Past that,
/// groups are cut by rows or by columns, whichever repeats less.
std::vector<int> deal_shards(const Grid& grid, int count);

/// The most shards that repeat no torch and no build; at least one.
int natural_shards(const Grid& grid);

}  // namespace matrix
