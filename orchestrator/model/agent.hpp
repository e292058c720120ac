#pragma once

#include <optional>

#include "model/evidence.hpp"

namespace matrix {

/// What the agent is asked to do. The agent is the Python script that runs the probes, which are the checks
/// of an extension, inside the environment under test.
struct AgentRequest {
  std::string prelude;        ///< Python code that runs before the first probe.
  std::vector<Probe> probes;  ///< The probes, in order. The first loads the extension.
  Strings binaries;           ///< The shared libraries that `load` probes choose from.
  Strings roots;              ///< The top-level folders and files of the installed extension.
  std::string report;         ///< The file to which the agent appends its AgentMessages, one on each line.
};

/// A part of what the agent saw. Each message is written at once, so a crash loses no earlier message. The
/// fields from `failed_loads` to `obstacle` feed the fields of Evidence with the same names.
struct AgentMessage {
  std::optional<ProbeEvidence> probe;    ///< A probe's outcome. It replaces an earlier outcome of that probe.
  std::vector<FailedLoad> failed_loads;  ///< The libraries that the loader refused.
  Strings entered;                       ///< The extension's binaries whose load began.
  Strings loaded;                        ///< The shared objects that the process has mapped.
  Strings gil_enablers;               ///< The modules that turned the GIL of a free-threaded Python back on.
  StringMap modules;                  ///< The file that each module was imported from, by the module's name.
  std::optional<NoVerdict> obstacle;  ///< Why there can be no verdict, if the extension is not to blame.
  bool done = false;                  ///< This is the agent's last message.
};

/// What the cache keeps of a cell: what its probes showed, and nothing that linking can find again.
struct ProbeRecord {
  Evidence evidence;
  /// The folders that the paths of the evidence lie in, each under its role. Some are gone once the probes
  /// have ended, and all change when the cache is moved.
  StringMap folders;
  bool failed = false;  ///< The cell's verdict was `fail` when the probes ran.
};

}  // namespace matrix
