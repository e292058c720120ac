#pragma once

#include "engine/memo.hpp"
#include "services/probe/agent.hpp"
#include "services/pythons/interpreter.hpp"

namespace matrix {

/// Finds interpreters on PATH, in pyenv and among uv's own, and obtains missing ones through conda or uv.
class Pythons {
 public:
  Pythons(const Toolbox& tools, Agent& agent, MissingPython missing)
      : tools_(tools), agent_(agent), missing_(missing) {}

  /// The interpreter of that version, or what `missing` asks for in its place. If there is neither, this
  /// throws an InfrastructureError that names the command which would supply it.
  const Interpreter& get(const std::string& version);
  /// The version, as "3.11", of the `python3` on PATH.
  std::string default_version();

  /// An existing Python environment, and the torch in it.
  struct Installation {
    Interpreter base;  ///< The interpreter that the environment was made from.
    PythonFacts facts;
    TorchFacts torch;
  };
  /// Reads an existing environment without writing to it. `path` is its interpreter or its folder.
  const Installation& installation(const fs::path& path, const StringMap& env);

 private:
  Interpreter describe(const fs::path& executable);
  std::optional<Interpreter> find(const std::string& version);
  Interpreter obtain(const std::string& version);
  Interpreter substitute(const std::string& version);

  const Toolbox& tools_;
  Agent& agent_;
  MissingPython missing_;
  Memo<std::string, Interpreter> interpreters_;
  Memo<std::string, Entry> obtained_;
  Memo<std::pair<std::string, StringMap>, Installation> installations_;
};

}  // namespace matrix
