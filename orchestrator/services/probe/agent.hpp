#pragma once

#include "engine/memo.hpp"
#include "services/tools/toolbox.hpp"
#include "text/embedded.hpp"

namespace matrix {

/// agent/*.py
const EmbeddedFiles& agent_files();

/// An interpreter, and how to start it.
struct Python {
  fs::path executable;
  StringMap env;  ///< The whole of its environment.
  fs::path log;   ///< Where its output goes, if anywhere.
  Overlay overlay;
};

/// Runs the embedded Python agent in an interpreter, in an empty folder, and reads what it saw.
class Agent {
 public:
  explicit Agent(const Toolbox& tools);

  /// Changes with the agent's source.
  const Key& key() const { return key_; }

  /// Lets the agent reach every Python that a probe starts in this new environment. It does nothing
  /// otherwise.
  static void add_hook(const fs::path& site_packages);

  /// Throws InfrastructureError if the interpreter does not run.
  PythonFacts python_facts(const Python& python);
  /// A torch that fails to import, or crashes, is a fact too.
  TorchFacts torch_facts(const Python& python);
  /// Fills in `probes`, `failed_loads`, `entered`, `loaded`, `modules`, `output` and perhaps `obstacle`. It
  /// reads `roots`, `binaries` and `torch.libraries`. The first probe must load the extension.
  void probe(const Python& python, const std::string& prelude, const std::vector<Probe>& probes,
             Evidence& evidence);

 private:
  Outcome run(const Python& python, const std::string& mode, const fs::path& file, double timeout);

  const Toolbox& tools_;
  Key key_;
  Memo<int, Entry> folder_;
};

}  // namespace matrix
