#pragma once

// A shard's state folder carries the builds that passed there, so that the merged run can be exported on a
// machine that has none of the shards' caches.

#include "model/run.hpp"
#include "system/cache/cache.hpp"

namespace matrix {

/// Copies into the folder `state` the files of these cells' rows, where a cell has passed and no index has
/// them. The copies that earlier runs left there are removed.
void carry_builds(const Cache& cache, const std::vector<Cell>& cells, const fs::path& state);

/// Copies into the cache the builds of these cells that the folder `state` carries. Returns a warning for
/// each that is no longer the bytes that were tested.
Strings adopt_builds(const Cache& cache, const std::vector<Cell>& cells, const fs::path& state);

}  // namespace matrix
