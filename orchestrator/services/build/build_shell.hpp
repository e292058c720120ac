#pragma once

#include "services/tools/toolbox.hpp"
#include "text/embedded.hpp"

namespace matrix {

/// The files of services/build/scripts, which are compiled into this program.
const EmbeddedFiles& build_scripts();

/// Runs a toolchain's commands: on the host, in an activated conda environment, inside a wrapper such as
/// `docker run`, or in both. Wherever a command runs, it gets the same variables and working directory, and
/// it ends when this program ends.
struct BuildShell {
  /// The words that precede each command, in groups; empty if there is no wrapper. A group that has `{path}`
  /// is repeated for each of `paths`.
  std::vector<Strings> wrapper;
  /// The host's paths that the wrapper must make visible under the same names.
  Strings paths;
  /// The conda environment to activate. Its path is empty if there is none.
  Entry conda;
  /// Keeps the user's CUDA_HOME from the commands.
  bool hides_cuda_home = false;

  /// Runs one command. `command.env` has only the variables that the build adds to the shell's own. The
  /// folder `programs`, if given, comes first on the PATH. `values` fills the wrapper's placeholders. Throws
  /// an `unavailable` InfrastructureError if the program is missing or the wrapper does not run it.
  Outcome run(const Toolbox& tools, Command command, const fs::path& programs, const StringMap& values) const;

  /// Words for an error message: " inside the wrapper", or an empty string without a wrapper.
  std::string where() const { return wrapper.empty() ? "" : " inside the wrapper"; }
};

}  // namespace matrix
