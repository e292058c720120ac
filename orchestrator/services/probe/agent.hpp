#pragma once

#include "engine/memo.hpp"
#include "services/tools/toolbox.hpp"
#include "text/embedded.hpp"

namespace matrix {

/// The Python files of services/probe/agent, which are compiled into this program.
const EmbeddedFiles& agent_files();

/// An interpreter, and how to start it.
struct Python {
  fs::path executable;
  /// All of the interpreter's environment variables.
  StringMap env;
  /// The file that gets the interpreter's output; empty for none.
  fs::path log;
  /// The copy-on-write mounts under which the interpreter runs.
  Overlay overlay;
  /// If set, this gains the files that the interpreter and its descendants use.
  FileTrace* trace = nullptr;
};

/// Runs the agent, this program's Python scripts that import torch and test extensions, in a given
/// interpreter and an empty folder, and reads the agent's report.
class Agent {
 public:
  explicit Agent(const Toolbox& tools);

  /// A cache key that changes with the agent's source.
  const Key& key() const { return key_; }

  /// Adds a .pth file to a new environment, so that the agent also watches every Python that a probe starts
  /// there. Outside a probe, the file does nothing.
  static void add_hook(const fs::path& site_packages);

  /// Asks the interpreter about itself. Throws InfrastructureError if it does not run.
  PythonFacts python_facts(const Python& python);
  /// Imports torch and describes it. If the import fails or crashes, the result's `failure` says so.
  TorchFacts torch_facts(const Python& python);
  /// Runs the Python code `prelude` and the probes, the first of which must load the extension. Of
  /// `evidence`, this reads `roots`, `binaries` and `torch.libraries`, and fills in `probes`, `failed_loads`,
  /// `entered`, `loaded`, `modules`, `output` and perhaps `obstacle`.
  void probe(const Python& python, const std::string& prelude, const std::vector<Probe>& probes,
             Evidence& evidence);

 private:
  Outcome run(const Python& python, const std::string& mode, const fs::path& file, double timeout);

  const Toolbox& tools_;
  Key key_;
  /// The cache entry that has the agent's files, written on first use.
  Memo<int, Entry> folder_;
};

}  // namespace matrix
