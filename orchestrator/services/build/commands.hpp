#pragma once

#include <optional>

#include "services/install/clone.hpp"

namespace matrix {

/// The environment, folders and variables of one build.
struct BuildSite {
  const Clone& environment;
  /// The copy-on-write mounts under which each command must run.
  Overlay overlay;
  /// The `torch` package's folder inside `environment`.
  std::string torch_folder;
  fs::path source;  ///< The top of the source tree.
  /// The folder for intermediate files, such as CMake's build tree.
  fs::path work;
  /// The folder in which the build leaves its wheel or files.
  fs::path out;
  /// The variables that the build adds to those of its shell.
  StringMap env;
  /// The values of the placeholders, such as `{source}`.
  StringMap values;
  /// If set, this gains the files that the commands use.
  FileTrace* trace = nullptr;
};

/// The commands of a build, in order. They leave the result in `site.out`, or for CMake perhaps in
/// `site.work`.
std::vector<Command> build_commands(const Toolbox& tools, const Build& build, const BuildSite& site);

/// The recipe's `repair` command, which runs after the build (auditwheel, for example); empty if the recipe
/// has none.
std::optional<Command> repair_command(const Build& build, const BuildSite& site);

/// Shell text with its placeholders filled in. The values go into `env`, and the text gets only references to
/// them, so that no path can become a command.
std::string expand_script(const std::string& script, const StringMap& values, StringMap& env);

}  // namespace matrix
