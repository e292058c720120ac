#pragma once

#include <optional>

#include "commands/options.hpp"
#include "history/export_selection.hpp"
#include "model/cache_usage.hpp"

namespace matrix {

/// Measures the cache, having pruned it to `limit` bytes if that is given.
CacheUsage tend_cache(const Places& places, std::optional<std::uint64_t> limit);
/// Copies the builds of a stored run that the rule selects out of the cache into `folder`.
ExportManifest export_run(const Places& places, const std::string& run, const ExportRule& rule,
                          const std::string& folder);

}  // namespace matrix
