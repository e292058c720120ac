#pragma once

#include "services/build/commands.hpp"
#include "services/build/compilers.hpp"
#include "services/build/source.hpp"
#include "services/build/tally.hpp"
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
  Key generation;                       ///< Of the note that `discard` changes, whose text is part of `key`.
  std::vector<const Artifact*> beside;  ///< The rows that it depends on.
  bool without_cuda = false;            ///< Its torch has CUDA, and it is built for the CPU.
};

/// What a build may use of the machine.
struct BuildMeans {
  int cores = 1;        ///< Its own share, for a build whose compilers we cannot reach.
  bool afresh = false;  ///< ccache's objects are made again.
  BuildProgress tell;
};

/// Builds rows against exactly one column's torch, in a clone of its environment that is moved away
/// afterwards: an RPATH into it leads nowhere, as on a user's machine. All builds of one project against one
/// torch take turns at the same path, so that they give the same bytes and meet in ccache.
class Builder {
 public:
  /// No more than `seats` files are compiled at once, by all builds together.
  Builder(const Toolbox& tools, Resolver& resolver, Wheels& wheels, SourceTrees& sources,
          Sandboxes& sandboxes, int seats);

  /// The conda packages that `pin` would have to install.
  Packages missing_packages(const Toolchain& toolchain, const Column& column, const ReadyColumn& ready);
  /// Installs the toolchain if need be: only its real programs can say what they are.
  PinnedBuild pin(const Row& row, const Column& column, const ReadyColumn& ready,
                  const std::vector<const Artifact*>& beside, const fs::path& log);
  /// Puts what the cache has for this build out of reach, so that it is made again once it is pinned again.
  void discard(const PinnedBuild& build) const;
  /// A build that fails is an Artifact with no files whose `build` says why. It is not cached: what it lacked
  /// may be installed tomorrow. Our own trouble is thrown.
  Artifact build(const PinnedBuild& build, const ReadyColumn& ready, const BuildMeans& means,
                 const fs::path& log);
  /// What ccache would save, the first time that a build goes without it; otherwise empty.
  std::string advice_on_ccache() const;

 private:
  BuildEvidence run(const PinnedBuild& build, const ReadyColumn& ready, BuildSite site,
                    const BuildMeans& means, const fs::path& log);
  /// Sets the variables that say which compilers to call, through what, and how many at once.
  void add_compilers(const PinnedBuild& build, const Compiler& compiler, const BuildMeans& means,
                     BuildSite& site);

  const Toolbox& tools_;
  Resolver& resolver_;
  Wheels& wheels_;
  SourceTrees& sources_;
  Sandboxes& sandboxes_;
  Compilers compilers_;
  int seat_count_;
  Memo<int, Entry> seats_;
  const fs::path ccache_ = find_program("ccache", tools_.scrubbed.at("PATH"));
  Memo<int, Strings> gpus_;  ///< Asked for once.
};

}  // namespace matrix
