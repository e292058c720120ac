#pragma once

#include <stop_token>

#include "system/files/files.hpp"
#include "system/process/overlay.hpp"
#include "text/secrets.hpp"

namespace matrix {

struct Command {
  Strings words;    ///< The first is looked up on the PATH of `env`.
  StringMap env;    ///< The whole of it: nothing is inherited.
  fs::path folder;  ///< Where it runs; ours if empty.
  fs::path log;     ///< Appended to, if given.
  double timeout = 3600;
  bool capture = false;  ///< Keep standard output apart, in Outcome::captured, and out of the log.
  Overlay overlay;
  std::stop_token stop;  ///< A request to stop ends it as its deadline would.
};

struct Outcome {
  int status = 0;  ///< The exit status, where no signal ended it.
  int signal = 0;
  bool timed_out = false;
  std::string tail;  ///< The end of the output, with secrets masked.
  std::string captured;
  bool memory_ran_out =
      false;  ///< The kernel killed a process meanwhile, which may have been one of its own.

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
