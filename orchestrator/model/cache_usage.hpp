#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace matrix {

/// The disk space that the cache's entries of one kind take.
struct KindUsage {
  std::string kind;
  std::size_t entries = 0;
  std::uint64_t bytes = 0;
};

/// The disk space that the whole cache takes.
struct CacheUsage {
  std::string folder;
  std::uint64_t bytes = 0;
  std::vector<KindUsage> kinds;
  std::uint64_t freed = 0;  ///< The bytes that pruning has freed.
  std::size_t spared = 0;   ///< How many entries pruning kept only because they are in use or locked.
};

/// The number of bytes in a size such as "20GB", "1.5 GiB", "500M" or "0"; empty for any other text.
std::optional<std::uint64_t> parse_size(const std::string& text);

}  // namespace matrix
