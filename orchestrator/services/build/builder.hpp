#pragma once

#include "services/build/ccache.hpp"
#include "services/build/commands.hpp"
#include "services/build/compile_counter.hpp"
#include "services/build/compilers.hpp"
#include "services/build/pinned_build.hpp"
#include "services/build/source.hpp"
#include "services/install/artifact.hpp"
#include "services/install/sandbox.hpp"

namespace matrix {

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
/// same bytes. Their compilers get FixedPaths, so all builds share ccache's entries. A pure wheel whose build
/// never looked at torch serves every torch.
class Builder {
 public:
  /// All builds together compile no more than `job_slots` files at once.
  Builder(const Toolbox& tools, Resolver& resolver, Wheels& wheels, SourceTrees& sources,
          Sandboxes& sandboxes, int job_slots);

  /// The conda packages that `pin` would have to install.
  Packages missing_packages(const Toolchain& toolchain, const Column& column, const ReadyColumn& ready);
  /// Throws the InfrastructureError that `pin` would, if the toolchain can be seen not to fit before the
  /// column is installed.
  void check_toolchain(const Row& row, const PinnedColumn& pinned, const fs::path& log);
  /// Resolves the inputs of a build and computes its cache key. The toolchain is installed if it is missing,
  /// because the key depends on the real compilers.
  PinnedBuild pin(const Row& row, const Column& column, const ReadyColumn& ready,
                  const std::vector<const Artifact*>& dependencies, const fs::path& log);
  /// Why the build has to run; empty if the cache has its output, and all that it read is unchanged.
  std::string why_missing(const PinnedBuild& build) const;
  /// Makes the cached output of this build unreachable, so that the row is rebuilt.
  void discard(const PinnedBuild& build) const;
  /// Returns the build's output from the cache, and builds it first if it is missing. A failed build gives an
  /// Artifact with no files whose `build` says why. A failure is not cached, since what the build lacked may
  /// be installed later. Trouble that is not the extension's fault throws InfrastructureError.
  Artifact build(const PinnedBuild& build, const ReadyColumn& ready, const BuildOptions& options,
                 const fs::path& log);
  /// A note for the user on a build that was made just now: why it will be made again or, once, that ccache
  /// would help. It may be empty.
  std::string advice(const Artifact& made) const;

 private:
  /// The key of the cache entry that has, or is to have, the newest output of the build with this key.
  Key current_key(const Key& build) const;
  /// The newest output of the build with this key. `fill` makes it if it is missing or stale.
  Entry obtain_current(const Key& build, const std::function<void(const fs::path&)>& fill) const;
  /// The pure wheel that a build for another column has left, if this run may use it.
  std::optional<Entry> find_pure_wheel(const PinnedBuild& build) const;
  /// Builds into the cache's `folder`, and returns the key under which the wheel serves other columns, if it
  /// does. `turn` is released as soon as the source shows that it will not. Throws BuildFailed.
  std::optional<Key> build_into(const fs::path& folder, const PinnedBuild& build, const ReadyColumn& ready,
                                const BuildOptions& options, const fs::path& log, Entry& turn);
  /// Why this run may not use an output that is in the cache; empty if it may.
  std::string why_stale(const Entry& output) const;
  /// Builds the source that lies at `site`, and runs the recipe's repair step.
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
  const Ccache ccache_{tools_};
  /// The compute capabilities of this machine's GPUs, read on first use.
  Memo<int, Strings> gpus_;
};

}  // namespace matrix
