#pragma once

#include <functional>

#include "system/files/files.hpp"
#include "system/process/overlay.hpp"
#include "text/secrets.hpp"

namespace matrix {

struct FileTrace;

/// A child process to run.
struct Command {
  Strings words;          ///< The program, which is looked up on the PATH of `env`, and its arguments.
  StringMap env;          ///< The child's whole environment: nothing is inherited.
  fs::path folder;        ///< The working directory. Empty means ours.
  fs::path log;           ///< The file that the output is appended to, if any.
  double timeout = 3600;  ///< In seconds.
  bool capture = false;   ///< Keep standard output apart, in Outcome::captured, and out of the log.
  /// The copy-on-write mounts that the child sees, if any.
  Overlay overlay;
  /// If set, this gains the files that the child and its descendants use.
  FileTrace* trace = nullptr;
  /// If set, this gets each piece of the output as it comes, with no secret masked.
  std::function<void(std::string_view)> on_output;
};

/// How a child process ended, and what it printed.
struct Outcome {
  /// The exit status, if no signal ended the child.
  int status = 0;
  int signal = 0;  ///< The signal that ended the child, or 0.
  bool timed_out = false;
  std::string tail;  ///< The end of the output, with secrets masked.
  /// The standard output, if Command::capture was set.
  std::string captured;
  /// True if the kernel killed a process for lack of memory during the run. That process may have been
  /// another than the child's.
  bool memory_ran_out = false;

  /// The offset in the log at which the child's output starts, after the command line.
  std::uintmax_t log_start = 0;

  bool ok() const { return status == 0 && signal == 0 && !timed_out; }
  /// The ending in words: "exit status 1", "SIGSEGV" or "no end within its time".
  std::string describe() const;
};

/// Runs children, from any number of threads. Each has its own process group, no standard input and a
/// deadline. When `run` returns, or this process dies, nothing that the child started is still alive.
class Runner {
 public:
  /// `secrets` are masked in the children's output.
  explicit Runner(Secrets secrets = {});

  /// Runs the command to its end. Throws InfrastructureError if the program is missing or cannot start, and
  /// Interrupted if this process gets a signal. A traced command may throw TraceStopped.
  Outcome run(const Command& command) const;

  const Secrets& secrets() const { return secrets_; }

 private:
  Secrets secrets_;
};

/// This process's own environment.
StringMap own_environment();
/// The path of this program's executable.
fs::path own_program();

}  // namespace matrix
