#pragma once

#include "packages/requirement.hpp"
#include "services/project_files/requirements_file.hpp"

namespace matrix {

/// The options of `uv pip compile` for these constraints, which are written to `folder`. uv has to be told
/// apart of each package whose pre-releases a constraint allows.
inline Strings constraint_options(const ScratchFolder& folder, const Strings& constraints) {
  Strings options{"--constraints", write_requirements(folder, "constraints.txt", constraints)};
  for (const std::string& text : constraints) {
    if (text.ends_with(">=0.dev0"))
      options.push_back("--prerelease-package=" + required_name(text) + "=allow");
  }
  return options;
}

}  // namespace matrix
