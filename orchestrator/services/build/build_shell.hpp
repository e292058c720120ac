#pragma once

#include "services/tools/toolbox.hpp"
#include "text/embedded.hpp"

namespace matrix {

/// services/build/scripts/*
const EmbeddedFiles& build_scripts();

/// Where a toolchain's commands run: on the host, in an activated conda environment, inside a wrapper, or in
/// both. A command has the same variables and folder in each, and ends with us in each.
struct BuildShell {
  std::vector<Strings> wrapper;
  Strings paths;  ///< What a wrapper must make visible, each under its own name.
  Entry conda;    ///< Its path is empty where there is no conda environment.

  /// `command.env` is only what the build adds to the variables of the place; `programs`, if given, comes
  /// first on the PATH. `values` are those of the wrapper's placeholders. Throws an `unavailable`
  /// InfrastructureError if the program is missing or the wrapper does not run it.
  Outcome run(const Toolbox& tools, Command command, const fs::path& programs, const StringMap& values) const;

  /// " inside the wrapper", or nothing.
  std::string where() const { return wrapper.empty() ? "" : " inside the wrapper"; }
};

}  // namespace matrix
