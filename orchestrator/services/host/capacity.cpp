#include "services/host/capacity.hpp"

#include <sched.h>

#include <algorithm>
#include <cstdlib>

#include "system/files/files.hpp"

namespace matrix {
namespace {

/// The numbers of a control group's file; a "max" is 0.
std::vector<std::uint64_t> group_limits(const char* name) {
  std::vector<std::uint64_t> numbers;
  const fs::path file = fs::path("/sys/fs/cgroup") / name;
  if (!fs::exists(file)) return numbers;
  for (const std::string& word : split(read_file(file), ' '))
    numbers.push_back(std::strtoull(word.c_str(), nullptr, 10));
  return numbers;
}

}  // namespace

Capacity machine_capacity(int jobs) {
  Capacity capacity;
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) capacity.cores = CPU_COUNT(&allowed);
  if (const auto quota = group_limits("cpu.max"); quota.size() == 2 && quota[0] > 0 && quota[1] > 0) {
    capacity.cores = std::min(capacity.cores, static_cast<int>((quota[0] + quota[1] - 1) / quota[1]));
  }
  if (jobs > 0) capacity.cores = jobs;

  for (const std::string& line : lines(read_file("/proc/meminfo"))) {
    constexpr std::string_view label = "MemAvailable:";
    if (line.starts_with(label))
      capacity.memory = std::strtoull(line.c_str() + label.size(), nullptr, 10) * 1024;
  }
  if (const auto limit = group_limits("memory.max"); !limit.empty() && limit[0] > 0) {
    capacity.memory = std::min(capacity.memory, limit[0]);
  }
  return capacity;
}

}  // namespace matrix
