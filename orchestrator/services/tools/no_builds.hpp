#pragma once

#include "model/state.hpp"
#include "system/process/runner.hpp"

namespace matrix {

/// uv could not learn what this release requires without building its source package.
class NeedsBuild : public InfrastructureError {
 public:
  NeedsBuild(const InfrastructureError& error, std::string name, std::string release)
      : InfrastructureError(error), package(std::move(name)), version(std::move(release)) {}
  std::string package;
  std::string version;
};

/// The server refused or lacks the file from which uv wanted to read what this release requires.
class NotServed : public InfrastructureError {
 public:
  NotServed(const InfrastructureError& error, std::string release)
      : InfrastructureError(error), pin(std::move(release)) {}
  std::string pin;
};

/// Python refuses to start while this variable is not a number, and names the variable in its message.
inline constexpr const char* build_stopper = "PYTHONHASHSEED";

/// Lets a uv command choose source packages, as it would for a user, and keeps it from running any. uv's own
/// --no-build would pass them over in silence. A build ends before Python has started, and `run_uv` throws
/// NeedsBuild. uv can still ask the interpreter about itself, since it does that in isolated mode.
inline void stop_builds(Command& uv) {
  uv.words.emplace_back("--no-build-isolation");
  uv.env[build_stopper] = "no-builds";
}

}  // namespace matrix
