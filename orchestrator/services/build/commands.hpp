#pragma once

#include <optional>

#include "services/install/clone.hpp"

namespace matrix {

/// Where one build happens.
struct BuildSite {
  const Clone& environment;
  Overlay overlay;
  std::string torch_folder;
  fs::path source;  ///< The top of the source tree.
  fs::path work;
  fs::path out;
  StringMap env;     ///< What the build adds to the variables of the place where it runs.
  StringMap values;  ///< Of the placeholders.
};

/// The commands of a build, in order. They leave the result in `site.out`, or for CMake perhaps in
/// `site.work`.
std::vector<Command> build_commands(const Toolbox& tools, const Build& build, const BuildSite& site);

/// The recipe's `repair`, if it has one.
std::optional<Command> repair_command(const Build& build, const BuildSite& site);

/// Shell text with its placeholders filled in. The values go into `env`, and the text gets only references to
/// them, so that no path can become a command.
std::string expand_script(const std::string& script, const StringMap& values, StringMap& env);

}  // namespace matrix
