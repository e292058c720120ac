#pragma once

#include "services/install/wheels.hpp"
#include "services/pythons/pythons.hpp"
#include "services/resolve/resolver.hpp"

namespace matrix {

/// A column whose every file is decided.
struct PinnedColumn {
  Column column;
  Interpreter python;  ///< For a conda column, which brings its own, only `wanted`.
  Indexes indexes;
  Packages packages;  ///< Wheels, or conda packages.
  Packages runtime;
  std::string content;  ///< The hash of an existing installation.
};

/// A column's environment. It is filled once and never written again; cells and builds are clones of it.
struct ReadyColumn {
  BaseEnvironment base;
  PythonFacts python;
  TorchFacts torch;
  Indexes indexes;
  StringMap env;        ///< The column's own variables.
  std::string runtime;  ///< The folder of the libraries that replace the host's, if any.
  bool needs_execstack =
      false;  ///< Its torch loads here only with glibc's refusal of executable stacks lifted.
  Key key;    ///< Of all that decides how torch behaves here.
  bool made_now = false;
  std::vector<Entry> holds;

  /// The variables, with what its torch needs of the loader.
  StringMap with_runtime(StringMap result) const;
};

/// Makes the environments of columns. Every method throws InfrastructureError.
class Columns {
 public:
  Columns(const Toolbox& tools, Resolver& resolver, Pythons& pythons, Wheels& wheels, Agent& agent);

  PinnedColumn pin(const Column& column);
  /// Empty if the environment is in the cache; otherwise why it is not. Downloads nothing.
  std::string why_missing(const PinnedColumn& pinned);
  ReadyColumn install(const PinnedColumn& pinned, const fs::path& log);

 private:
  Key key_of(const PinnedColumn& pinned);
  void fill(const PinnedColumn& pinned, const fs::path& prefix, const fs::path& log);

  const Toolbox& tools_;
  Resolver& resolver_;
  Pythons& pythons_;
  Wheels& wheels_;
  Agent& agent_;
  Memo<int, Key> host_;
};

/// The wheel of a column that is one or is on an index, and where its requirements are looked for.
std::pair<Package, Indexes> find_torch(Resolver& resolver, Pythons& pythons, const Column& column);

/// Makes an empty virtual environment.
void create_venv(const Toolbox& tools, const fs::path& python, const fs::path& prefix, const fs::path& log);

}  // namespace matrix
