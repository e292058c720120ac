#pragma once

#include "engine/grid.hpp"

namespace matrix {

/// The most shards that a run may have, which is Slurm's default limit for an array job.
inline constexpr int shard_limit = 1000;

/// Parses "K/N", such as "2/3". Throws BadInput.
Shard parse_shard(const std::string& text);

/// Returns the shard, from 1 to `count`, of each slot. The result depends on the grid alone, so all machines
/// agree on it. Cells that share a torch or a build stay together while there are enough such groups for
/// every shard. So do the builds against one minor version of torch, and one torch's Pythons. Past that,
/// groups are cut by rows or by columns, whichever repeats less work.
std::vector<int> assign_shards(const Grid& grid, int count);

/// Returns the largest number of shards with which no torch is downloaded twice and no file is compiled
/// twice. It is at least 1.
int independent_shard_count(const Grid& grid);

}  // namespace matrix
