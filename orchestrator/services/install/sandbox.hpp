#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <optional>

#include "services/install/clone.hpp"
#include "services/tools/inputs.hpp"

namespace matrix {

/// Describes the environment in which a build or a cell (a test of one extension on one torch) is to run.
struct SandboxRequest {
  /// The installed torch that the environment is cloned from.
  const ReadyColumn& column;
  /// Creates the clone's files and installs its packages.
  std::function<void(const Clone&)> create;
  /// If there is a key, the cache keeps the environment under it, protected from writes.
  std::optional<Key> key;
  /// Further folders of the cache that the environment has symbolic links into.
  Strings linked;
  /// False for work in a container, whose daemon would not see this program's mounts.
  bool may_mount = true;
  /// False if the work must run only once, as an interactive shell must. Such work is not traced.
  bool may_repeat = true;
  /// The folder for an environment without a key; empty means a temporary one. The folder is emptied first.
  fs::path home;
  /// Folders outside the cache whose files are no inputs of the work.
  Strings no_inputs;
};

/// Provides environments that may be written to freely: no write outlives the work, or reaches a file of the
/// cache, of uv or of the user.
///
/// Where the system allows it, the work's processes see the environment through copy-on-write mounts.
/// Elsewhere the environment is linked to a shared copy of the column, which is checked afterwards. If anyone
/// has written to that copy, it is dropped, and the work is done again on a private copy.
///
/// The work's processes are traced. They are stopped before a step that would fail only for the mounts or the
/// tracer, or that would write to an editable package. The work is then done again in a way that allows it.
class Sandboxes {
 public:
  explicit Sandboxes(const Toolbox& tools) : tools_(tools) {}

  /// The work to do in an environment. It must pass the overlay and the trace, which may be null, to each
  /// child process that it starts.
  using Work = std::function<void(const Clone&, const Overlay&, FileTrace*)>;
  /// Calls `work` in the requested environment, and returns what the work read outside the cache. `work` may
  /// be called several times, and then only the last call counts.
  Inputs use(const SandboxRequest& request, const Work& work);
  /// The environment that the cache keeps under the request's key, made now if it is missing. Its files
  /// belong to the cache, so a program may run in it only under a copy-on-write mount.
  Clone kept(const SandboxRequest& request) const;
  /// The keys of the cache entries that this object has made from the column, and that link to its files.
  std::vector<Key> entries_of(const ReadyColumn& column) const;
  /// Whether this system allows copy-on-write mounts.
  bool can_mount();

 private:
  /// The work, with its trace filled in.
  using TracedWork = std::function<void(const Clone&, const Overlay&)>;

  Entry home_for(const SandboxRequest& request) const;
  Clone kept(const SandboxRequest& request, const CloneSource& origin) const;
  void use_mounted(const SandboxRequest& request, const Strings& editable, const TracedWork& work) const;
  /// Runs the work on links to the column's shared copy. Returns false if anyone wrote to that copy.
  /// `trace` is null unless it sees all that the work does.
  bool use_shared_copy(const SandboxRequest& request, const Strings& editable, FileTrace* trace,
                       const TracedWork& work) const;
  void use_private_copy(const SandboxRequest& request, const Strings& editable, bool copies_editable,
                        const TracedWork& work) const;

  const Toolbox& tools_;
  Memo<int, bool> can_mount_;
  mutable std::mutex mutex_;
  /// The keys of the kept environments, by the prefix of their column.
  mutable std::map<std::string, std::vector<Key>> kept_;
};

}  // namespace matrix
