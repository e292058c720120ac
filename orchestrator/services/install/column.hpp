#pragma once

#include "services/install/wheels.hpp"
#include "services/pythons/pythons.hpp"
#include "services/resolve/resolver.hpp"

namespace matrix {

/// A column (a torch and a Python to test on) that is resolved to exact packages, but not installed yet.
struct PinnedColumn {
  Column column;
  /// For a conda column, which brings its own Python, only `wanted` is set.
  Interpreter python;
  Indexes indexes;
  /// The wheels or conda packages to install.
  Packages packages;
  /// The conda packages whose libraries replace the host's, such as libstdc++.
  Packages runtime;
  /// The hash of the files, if the column is an existing installation.
  std::string content;
};

/// A column's installed environment. It is never written again; cells and builds run in clones of it.
struct ReadyColumn {
  /// What the resolver needs to add packages to this environment.
  BaseEnvironment base;
  PythonFacts python;
  TorchFacts torch;
  Packages packages;  ///< The resolved packages; empty for an existing installation.
  Indexes indexes;
  StringMap env;        ///< The column's own variables.
  std::string runtime;  ///< The folder of the libraries that replace the host's, if any.
  std::string
      driver;  ///< The folder of the GPU driver's libraries, if the loader would not find them by itself.
  /// True if this torch loads here only when glibc is told to allow executable stacks.
  bool needs_execstack = false;
  /// A cache key of everything that decides how torch behaves here.
  Key key;
  /// True if this run installed the environment, and false if the cache had it.
  bool made_now = false;
  /// False if only the facts of an earlier install are known. They serve to look results up, and nothing
  /// runs.
  bool is_installed = true;
  /// The cache entries of the environment, the runtime and the driver. Holding them keeps them from being
  /// pruned.
  std::vector<Entry> holds;

  /// Adds to the variables of `result` the LD_LIBRARY_PATH and GLIBC_TUNABLES that this torch needs.
  StringMap with_runtime(StringMap result) const;
  /// Adds `driver` to the end of the LD_LIBRARY_PATH of `result`. `with_runtime` does that too.
  StringMap with_driver(StringMap result) const;
};

/// Resolves and installs the environments of columns. Every method may throw InfrastructureError.
class Columns {
 public:
  Columns(const Toolbox& tools, Resolver& resolver, Pythons& pythons, Wheels& wheels, Agent& agent);

  /// Resolves the column's torch and its requirements.
  PinnedColumn pin(const Column& column);
  /// Empty if the environment is in the cache; otherwise why it is not. Downloads nothing.
  std::string why_missing(const PinnedColumn& pinned);
  /// Installs the environment unless the cache has it, and gathers the facts of its Python and torch.
  ReadyColumn install(const PinnedColumn& pinned, const fs::path& log, const WheelStorage& storage = {});
  /// The facts that an earlier install of the same packages left beside the verdicts, if they still hold.
  /// Downloads nothing.
  std::optional<ReadyColumn> recall(const PinnedColumn& pinned, const fs::path& log);
  /// Removes the environment with this key, unless a run uses it.
  void remove(const Key& environment) const;

 private:
  /// The column with all that is known before its environment is there.
  ReadyColumn outline(const PinnedColumn& pinned, Wheels& wheels, const fs::path& log);
  bool has_new_wheel(const PinnedColumn& pinned) const;
  void fill(const PinnedColumn& pinned, const fs::path& prefix, Wheels& wheels, const WheelStorage& storage,
            const fs::path& log);

  const Toolbox& tools_;
  Resolver& resolver_;
  Pythons& pythons_;
  Wheels& wheels_;
  Agent& agent_;
  /// The cache key of this machine, computed on first use.
  Memo<int, Key> host_;
};

/// The torch wheel of a column that names a wheel file or a version on an index, and the indexes for its
/// requirements.
std::pair<Package, Indexes> find_torch(Resolver& resolver, Pythons& pythons, const Column& column);

/// Whether the column's packages are wheels that uv installs, and not conda's or an existing installation.
bool is_made_of_wheels(const Column& column);

/// Makes an empty virtual environment.
void create_venv(const Toolbox& tools, const fs::path& python, const fs::path& prefix, const fs::path& log);

}  // namespace matrix
