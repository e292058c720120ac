#pragma once

#include "engine/memo.hpp"
#include "model/plan.hpp"
#include "steps/tools/toolbox.hpp"

namespace matrix {

/// A toolchain's real programs.
struct Compiler {
  Toolchain toolchain;
  fs::path cc;
  fs::path cxx;
  std::string version;   ///< The first line of `cxx --version`.
  std::string identity;  ///< Changes when either program does.

  /// The variables that make a build use it. Flags are also put last on every command line, by small scripts
  /// that are written to `folder`: torch adds flags of its own after CXXFLAGS, and the user's must win.
  Environment variables(const fs::path& folder) const;
};

class Compilers {
 public:
  explicit Compilers(const Toolbox& tools) : tools_(tools) {}

  /// Finds the programs on the PATH of `env`. Throws an `unavailable` Trouble that names a missing one.
  Compiler find(const Toolchain& toolchain, const Environment& env);

 private:
  const std::string& version_of(const fs::path& program, const Environment& env);

  const Toolbox& tools_;
  Memo<std::string, std::string> versions_;
};

}  // namespace matrix
