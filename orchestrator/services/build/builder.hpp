#pragma once

#include "services/build/commands.hpp"
#include "services/build/compile_counter.hpp"
#include "services/build/compilers.hpp"
#include "services/build/source.hpp"
#include "services/install/artifact.hpp"
#include "services/install/sandbox.hpp"

namespace matrix {

/// A build of one row (an extension) against one column (a torch), with every input resolved.
struct PinnedBuild {
  Row row;
  /// The row's build settings, with what their variants add for this torch.
  Build recipe;
  Compiler compiler;
  /// The variables that the matrix file and the recipe set. `{source}` and `{out}` are not filled in yet.
  StringMap env;
  /// The values of the placeholders, except `{source}` and `{out}`.
  StringMap values;
  /// The indexes that `requirements` come from.
  Indexes indexes;
  /// The resolved build requirements.
  Packages requirements;
  /// The cache key of the build's output.
  Key key;
  /// The key of the cache note that `Builder::discard` rewrites. The note's text is part of `key`.
  Key generation;
  /// The rows that this row depends on, which are installed for the build.
  std::vector<const Artifact*> dependencies;
  /// True if the torch has CUDA but the row is built for the CPU only.
  bool without_cuda = false;
};

/// The settings of a build that do not change its output.
struct BuildOptions {
  /// The number of parallel jobs for a build whose compilers cannot be made to take job slots.
  int cores = 1;
  /// Makes ccache compile every file again.
  bool recache = false;
  /// Receives the progress messages; may be empty.
  BuildProgress on_progress;
};

/// Builds a row (an extension) against exactly one column's torch. The build runs in a clone of the column's
/// environment that is moved away afterwards, so an RPATH into the clone leads nowhere, as on a user's
/// machine. All builds of one project against one torch take turns at the same path, so that they give the
/// same bytes and share ccache's entries.
class Builder {
 public:
  /// All builds together compile no more than `job_slots` files at once.
  Builder(const Toolbox& tools, Resolver& resolver, Wheels& wheels, SourceTrees& sources,
          Sandboxes& sandboxes, int job_slots);

  /// The conda packages that `pin` would have to install.
  Packages missing_packages(const Toolchain& toolchain, const Column& column, const ReadyColumn& ready);
  /// Resolves the inputs of a build and computes its cache key. The toolchain is installed if it is missing,
  /// because the key depends on the real compilers.
  PinnedBuild pin(const Row& row, const Column& column, const ReadyColumn& ready,
                  const std::vector<const Artifact*>& dependencies, const fs::path& log);
  /// Makes the cached output of this build unreachable. The next `pin` gives a new key, so the row is
  /// rebuilt.
  void discard(const PinnedBuild& build) const;
  /// Returns the build's output from the cache, and builds it first if it is missing. A failed build gives an
  /// Artifact with no files whose `build` says why. A failure is not cached, since what the build lacked may
  /// be installed later. Trouble that is not the extension's fault throws InfrastructureError.
  Artifact build(const PinnedBuild& build, const ReadyColumn& ready, const BuildOptions& options,
                 const fs::path& log);
  /// A hint to install ccache. It is empty if ccache is installed or the hint was given before.
  std::string advice_on_ccache() const;

 private:
  /// Copies the source to `site`, builds it, and runs the recipe's repair step.
  BuildEvidence run(const PinnedBuild& build, const ReadyColumn& ready, BuildSite site,
                    const BuildOptions& options, const fs::path& log);
  /// Sets the variables that say which compilers to call, through what, and how many at once.
  void add_compilers(const PinnedBuild& build, const Compiler& compiler, const BuildOptions& options,
                     BuildSite& site);

  const Toolbox& tools_;
  Resolver& resolver_;
  Wheels& wheels_;
  SourceTrees& sources_;
  Sandboxes& sandboxes_;
  Compilers compilers_;
  int job_slot_count_;
  /// The folder of the job slots, made on first use.
  Memo<int, Entry> job_slots_;
  const fs::path ccache_ = find_program("ccache", tools_.scrubbed.at("PATH"));
  /// The compute capabilities of this machine's GPUs, read on first use.
  Memo<int, Strings> gpus_;
};

}  // namespace matrix
