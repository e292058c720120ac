#pragma once

#include "system/files/files.hpp"
#include "system/process/overlay.hpp"
#include "text/secrets.hpp"

namespace matrix {

/// A child process to run.
struct Command {
  Strings words;          ///< The program, which is looked up on the PATH of `env`, and its arguments.
  StringMap env;          ///< The child's whole environment: nothing is inherited.
  fs::path folder;        ///< The working directory. Empty means ours.
  fs::path log;           ///< The file that the output is appended to, if any.
  double timeout = 3600;  ///< In seconds.
  bool capture = false;   ///< Keep standard output apart, in Outcome::captured, and out of the log.
  Overlay overlay;
};

struct Outcome {
  int status = 0;  ///< The exit status, where no signal ended it.
  int signal = 0;  ///< The signal that ended the child, or 0.
  bool timed_out = false;
  std::string tail;  ///< The end of the output, with secrets masked.
  std::string captured;
  bool memory_ran_out =
      false;  ///< The kernel killed a process meanwhile, which may have been one of its own.

  std::uintmax_t log_start = 0;  ///< Where in the log its output starts, after the command itself.

  bool ok() const { return status == 0 && signal == 0 && !timed_out; }
  /// "exit status 1", "SIGSEGV", "no end within its time".
  std::string describe() const;
};

/// Runs children, from any number of threads. Each has its own process group, no standard input and a
/// deadline. When `run` returns, or this process dies, nothing that the child started is still alive.
class Runner {
 public:
  explicit Runner(Secrets secrets = {});

  /// Throws InfrastructureError if the program is missing or cannot start, and Interrupted after a signal.
  Outcome run(const Command& command) const;

  const Secrets& secrets() const { return secrets_; }

 private:
  Secrets secrets_;
};

/// This process's own environment.
StringMap own_environment();
/// This program's file.
fs::path own_program();

}  // namespace matrix
