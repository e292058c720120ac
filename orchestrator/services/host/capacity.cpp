#include "services/host/capacity.hpp"

#include <sched.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "services/host/control_groups.hpp"

namespace matrix {

Capacity machine_capacity(int jobs) {
  Capacity capacity;
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) capacity.cores = CPU_COUNT(&allowed);
  const GroupLimits limits = group_limits();
  if (std::cmp_less(limits.cores, capacity.cores)) capacity.cores = static_cast<int>(limits.cores);
  if (jobs > 0) capacity.cores = jobs;

  for (const std::string& line : lines(read_file("/proc/meminfo"))) {
    constexpr std::string_view label = "MemAvailable:";
    if (line.starts_with(label))
      capacity.memory = std::strtoull(line.c_str() + label.size(), nullptr, 10) * 1024;
  }
  capacity.memory = std::min(capacity.memory, limits.memory);
  return capacity;
}

}  // namespace matrix
