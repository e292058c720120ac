#include "services/host/control_groups.hpp"

#include <algorithm>
#include <fstream>

namespace matrix {
namespace {

Strings lines_of(const fs::path& file) {
  Strings all;
  std::ifstream stream(file);
  for (std::string line; std::getline(stream, line);) all.push_back(line);
  return all;
}

/// A file's numbers, up to the first "max" or -1, which stand for no limit.
std::vector<std::uint64_t> numbers_in(const fs::path& file) {
  std::vector<std::uint64_t> numbers;
  std::ifstream stream(file);
  for (std::int64_t number = 0; stream >> number && number > 0;) numbers.push_back(number);
  return numbers;
}

void tighten(GroupLimits& limits, const fs::path& group) {
  for (const char* name : {"memory.max", "memory.high", "memory.limit_in_bytes"}) {
    for (const std::uint64_t bytes : numbers_in(group / name)) limits.memory = std::min(limits.memory, bytes);
  }
  // A quota, then its period: one file in version 2, and two in version 1.
  std::vector<std::uint64_t> quota;
  for (const char* name : {"cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"})
    std::ranges::copy(numbers_in(group / name), std::back_inserter(quota));
  if (quota.size() == 2) limits.cores = std::min(limits.cores, (quota[0] + quota[1] - 1) / quota[1]);
}

}  // namespace

GroupLimits group_limits(const fs::path& root) {
  GroupLimits limits;
  const Strings memberships = lines_of(root / "proc/self/cgroup");
  for (const std::string& mount : lines_of(root / "proc/self/mountinfo")) {
    // "36 27 0:32 GROUP FOLDER rw - TYPE SOURCE OPTIONS". A container mounts its own group, not the top one.
    const Strings words = split(mount, ' ');
    const bool is_unified = contains(mount, " - cgroup2 ");
    if (words.size() < 10 || (!is_unified && !contains(mount, " - cgroup "))) continue;
    for (const std::string& membership : memberships) {
      // "4:cpu,cpuacct:GROUP", or in version 2 "0::GROUP".
      const std::size_t first = membership.find(':') + 1;
      const std::size_t second = membership.find(':', first);
      const std::string controller = membership.substr(first, membership.find_first_of(",:", first) - first);
      if (is_unified ? !controller.empty() : !contains(split(words.back(), ','), controller)) continue;
      fs::path group = root / fs::path(words[4]).relative_path();
      tighten(limits, group);
      for (const fs::path& step : fs::path(membership.substr(second + 1)).lexically_relative(words[3])) {
        if (step == "..") break;
        tighten(limits, group /= step);
      }
    }
  }
  return limits;
}

}  // namespace matrix
