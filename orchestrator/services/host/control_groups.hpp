#pragma once

#include <cstdint>
#include <limits>

#include "system/files/files.hpp"

namespace matrix {

/// The cores and the bytes of memory that Linux cgroups allow. The largest value means no limit.
struct GroupLimits {
  std::uint64_t cores = std::numeric_limits<std::uint64_t>::max();
  std::uint64_t memory = std::numeric_limits<std::uint64_t>::max();
};

/// The tightest limits of this process's cgroups and of their ancestors, in cgroup versions 1 and 2. `root`
/// is the folder that holds `proc` and `sys`.
GroupLimits group_limits(const fs::path& root = "/");

}  // namespace matrix
