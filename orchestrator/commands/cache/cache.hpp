#pragma once

#include <optional>

#include "model/cache_usage.hpp"
#include "session/options.hpp"

namespace matrix {

/// Measures the cache, having pruned it to `limit` bytes if that is given.
/// `nightlies` replaces the default budget for the wheels that stored runs protect.
CacheUsage measure_cache(const Directories& places, std::optional<std::uint64_t> limit,
                         std::optional<std::uint64_t> nightlies);

}  // namespace matrix
