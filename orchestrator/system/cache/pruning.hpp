#pragma once

#include "model/cache_usage.hpp"
#include "system/cache/cache.hpp"

namespace matrix {

/// Measures the cache. A file with many hard links counts once, for the first kind in the list that has it.
CacheUsage measure(const Cache& cache);

/// How many bytes of wheels stored runs protect from pruning, unless the user says otherwise.
inline constexpr std::uint64_t default_nightlies_budget = 10'000'000'000;

/// Removes all entries of these kinds that no run uses, and that `prune` would not spare.
void remove_unused(const Cache& cache, const Strings& kinds);

/// Removes the least recently used entries until the cache fits in `limit` bytes, and whatever killed runs
/// left half made. It keeps what a running job holds and at most `nightlies_budget` bytes of what
/// `Cache::keep_for` protects: first what is marked to come first, then the newest. If the cache is still too
/// large it calls `clear_downloads`, since uv and conda each have their own safe way to clear their
/// downloads.
CacheUsage prune(const Cache& cache, std::uint64_t limit, std::uint64_t nightlies_budget,
                 const std::function<void()>& clear_downloads);

}  // namespace matrix
