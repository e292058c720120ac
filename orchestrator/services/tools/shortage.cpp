#include "services/tools/shortage.hpp"

#include <fmt/format.h>
#include <sys/statvfs.h>

#include <csignal>

namespace matrix {
namespace {

constexpr std::size_t line_limit = 400;
/// With less than this left, a disk counts as full.
constexpr std::uint64_t least_room = 256'000;

bool tells_of_shortage(std::string_view line) {
  static const Strings of_the_system{"No space left on device",
                                     "Disk quota exceeded",
                                     "Read-only file system",
                                     "Input/output error",
                                     "Cannot allocate memory",
                                     "virtual memory exhausted",
                                     "out of memory allocating",
                                     "LLVM ERROR: out of memory",
                                     "failed to map segment from shared object",
                                     "fork: Resource temporarily unavailable"};
  // As gcc, clang, ld, make, setuptools, subprocess, torch's data loader and uv say it.
  static const Strings of_a_kill{"Killed signal terminated program",
                                 "unable to execute command: Killed",
                                 "terminated with signal 9",
                                 "] Killed",
                                 "] Error 137",
                                 "exit code -9",
                                 "exit status 137",
                                 "Signals.SIGKILL",
                                 "killed by signal: Killed",
                                 "(SIGKILL)"};
  const bool from_shell = line == "Killed" || (contains(line, ": line ") && contains(line, " Killed   "));
  return from_shell || line == "MemoryError" || contains_any(line, of_the_system) ||
         contains_any(line, of_a_kill);
}

bool is_full(const fs::path& folder) {
  struct statvfs disk{};
  if (statvfs(folder.c_str(), &disk) != 0) return false;
  // Some file systems count neither blocks nor files.
  return (disk.f_blocks > 0 && disk.f_bavail * disk.f_frsize < least_room) ||
         (disk.f_files > 0 && disk.f_favail == 0);
}

}  // namespace

std::string shortage_in(std::string_view output) {
  while (!output.empty()) {
    const std::string_view line = output.substr(0, output.find('\n'));
    // A log repeats each command, whose words prove nothing.
    if (!line.starts_with("$ ") && tells_of_shortage(line)) return trim(line).substr(0, line_limit);
    output.remove_prefix(std::min(line.size() + 1, output.size()));
  }
  return {};
}

void rule_out_shortage(const Toolbox& tools, const Outcome& outcome) {
  if (outcome.memory_ran_out)
    throw InfrastructureError(State::error, "memory ran out, and the kernel killed a process");
  // A shell passes its child's signal on as an exit status.
  const int signal = outcome.signal != 0 ? outcome.signal : outcome.status - 128;
  if (!outcome.timed_out && (signal == SIGKILL || signal == SIGTERM || signal == SIGHUP)) {
    throw InfrastructureError(State::error,
                              fmt::format("killed by {}, as when memory runs out", signal_name(signal)));
  }
  if (const std::string line = shortage_in(outcome.tail); !line.empty())
    throw InfrastructureError(State::error, "stopped by this machine: " + line);
  for (const fs::path& folder : {tools.cache.root(), fs::path(lookup(tools.own, "TMPDIR", "/tmp"))}) {
    if (is_full(folder))
      throw InfrastructureError(State::error, folder.string() + ": No space left on device");
  }
}

}  // namespace matrix
