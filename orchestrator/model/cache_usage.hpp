#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace matrix {

struct KindUsage {
  std::string kind;
  std::size_t entries = 0;
  std::uint64_t bytes = 0;
};

/// The disk that the cache takes.
struct CacheUsage {
  std::string folder;
  std::uint64_t bytes = 0;
  std::vector<KindUsage> kinds;
  std::uint64_t freed = 0;  ///< By pruning.
  std::size_t spared = 0;   ///< Entries that pruning would have removed, were they not in use or locked.
};

/// The bytes of "20GB", "1.5 GiB", "500M" or "0"; empty for any other text.
std::optional<std::uint64_t> parse_size(const std::string& text);

}  // namespace matrix
