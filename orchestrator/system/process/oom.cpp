#include "system/process/oom.hpp"

#include <unistd.h>

#include <cstdlib>

#include "system/files/files.hpp"

namespace matrix {
namespace {

/// The rest of the file's first line that starts with `label`; empty if there is no such line or file.
std::string value_in(const std::string& file, std::string_view label) {
  if (access(file.c_str(), R_OK) != 0) return {};
  for (const std::string& line : lines(read_file(file))) {
    if (line.starts_with(label)) return line.substr(label.size());
  }
  return {};
}

}  // namespace

std::uint64_t oom_kills() {
  static const std::string group = "/sys/fs/cgroup" + value_in("/proc/self/cgroup", "0::");
  std::string count = value_in(group + "/memory.events", "oom_kill ");
  if (count.empty()) count = value_in("/proc/vmstat", "oom_kill ");
  return std::strtoull(count.c_str(), nullptr, 10);
}

}  // namespace matrix
