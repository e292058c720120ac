#pragma once

#include "services/build/commands.hpp"
#include "services/build/compilers.hpp"
#include "services/build/source.hpp"
#include "services/install/artifact.hpp"
#include "services/install/sandbox.hpp"

namespace matrix {

/// A build whose every input is decided.
struct PinnedBuild {
  Row row;
  Build recipe;  ///< The row's, with what its variants add for this torch.
  Compiler compiler;
  StringMap env;     ///< All that the matrix and the recipe set, placeholders still in it.
  StringMap values;  ///< Of those placeholders, but for `{source}` and `{out}`.
  Indexes indexes;
  Packages requirements;
  Key key;
  Key generation;  ///< Of the note that `discard` changes, whose text is part of `key`.
};

/// Builds rows against exactly one column's torch, in a clone of its environment that is gone afterwards: an
/// RPATH into it leads nowhere, as on a user's machine.
class Builder {
 public:
  Builder(const Toolbox& tools, Resolver& resolver, Wheels& wheels, SourceTrees& sources,
          Sandboxes& sandboxes);

  /// The conda packages that `pin` would have to install.
  Packages missing_packages(const Toolchain& toolchain, const Column& column, const ReadyColumn& ready);
  /// Installs the toolchain if need be: only its real programs can say what they are.
  PinnedBuild pin(const Row& row, const Column& column, const ReadyColumn& ready, const fs::path& log);
  /// Puts what the cache has for this build out of reach, so that it is made again once it is pinned again.
  void discard(const PinnedBuild& build) const;
  /// A build that fails is an Artifact with no files whose `build` says why. It is not cached: what it lacked
  /// may be installed tomorrow. Our own trouble is thrown.
  Artifact build(const PinnedBuild& build, const ReadyColumn& ready, int cores, const fs::path& log);

 private:
  BuildEvidence run(const PinnedBuild& build, const ReadyColumn& ready, BuildSite site, int cores,
                    const fs::path& log);

  const Toolbox& tools_;
  Resolver& resolver_;
  Wheels& wheels_;
  SourceTrees& sources_;
  Sandboxes& sandboxes_;
  Compilers compilers_;
  Memo<int, Strings> gpus_;  ///< Asked for once.
};

}  // namespace matrix
