#pragma once

#include "model/cache_usage.hpp"
#include "system/cache/cache.hpp"

namespace matrix {

/// Measures the cache. A file with many hard links counts once, for the first kind in the list that has it.
CacheUsage measure(const Cache& cache);

/// Removes the least recently used entries until the cache fits in `limit` bytes, and whatever killed runs
/// left half made. It keeps what a running job holds and what `Cache::keep_for` protects. If the cache is
/// still too large it calls `clear_downloads`, since uv and conda each have their own safe way to clear their
/// downloads.
CacheUsage prune(const Cache& cache, std::uint64_t limit, const std::function<void()>& clear_downloads);

}  // namespace matrix
