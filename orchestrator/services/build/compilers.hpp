#pragma once

#include "engine/memo.hpp"
#include "services/build/build_shell.hpp"
#include "services/install/column.hpp"

namespace matrix {

/// The compilers that a toolchain's settings resolve to, with their paths as a build sees them.
struct Compiler {
  Toolchain toolchain;
  /// Runs commands where these compilers are.
  BuildShell shell;
  fs::path cc;
  fs::path cxx;
  std::string version;  ///< The first line of `cxx --version`.
  /// A cache key's input that changes when `cc`, `cxx`, the C library or `shell` changes.
  std::string identity;
  fs::path nvcc;  ///< Empty unless torch has CUDA and there is an nvcc of the same major version.
  std::string nvcc_version;
  /// If torch has CUDA and `nvcc` is empty, a message that says which nvcc is needed and what was found.
  std::string no_nvcc;

  /// The variables, such as CC, that make a build use these compilers. They name small scripts that are
  /// written to `folder`. Each script puts the `launcher` words before the compiler and the toolchain's flags
  /// last, because torch adds flags of its own after CXXFLAGS and the user's must win.
  StringMap variables(const fs::path& folder, const Strings& launcher = {}) const;
};

/// Installs toolchains and finds their compilers. Every method may throw InfrastructureError.
class Compilers {
 public:
  Compilers(const Toolbox& tools, Resolver& resolver) : tools_(tools), resolver_(resolver) {}

  /// The conda packages that `find` would have to install.
  Packages missing_packages(const Toolchain& toolchain);
  /// Installs the toolchain if it is missing, and finds its programs with the variables of `env` set. A
  /// missing compiler throws an `unavailable` InfrastructureError.
  Compiler find(const Toolchain& toolchain, const StringMap& env, const ReadyColumn& column,
                const fs::path& log);

 private:
  /// The output of scripts/survey.sh, which lists the compilers that `shell` has. Answers are remembered.
  const std::string& survey(const BuildShell& shell, const Strings& arguments, const StringMap& env,
                            const fs::path& log);

  const Toolbox& tools_;
  Resolver& resolver_;
  Memo<std::string, std::string> surveys_;
};

}  // namespace matrix
