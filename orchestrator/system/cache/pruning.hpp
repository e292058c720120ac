#pragma once

#include "model/cache_usage.hpp"
#include "system/cache/cache.hpp"

namespace matrix {

/// Measures the cache. A file with many hard links counts once, for the first kind in the list that has it.
CacheUsage measure(const Cache& cache);

/// Removes what was used longest ago until the cache fits in `limit` bytes, and whatever killed runs left
/// half made. It spares what a running job holds and what `Cache::keep_for` protects. The installers' own
/// download caches go last, through `clear_downloads`, since each has its own way of being cleared safely.
CacheUsage prune(const Cache& cache, std::uint64_t limit, const std::function<void()>& clear_downloads);

}  // namespace matrix
