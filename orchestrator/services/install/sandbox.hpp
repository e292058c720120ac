#pragma once

#include <functional>
#include <optional>

#include "services/install/clone.hpp"

namespace matrix {

/// An environment that a cell or a build wants.
struct SandboxRequest {
  const ReadyColumn& column;
  std::function<void(const Clone&)> create;
  std::optional<Key> key;  ///< With one, it is kept for later, where nothing can write to it.
  Strings linked;          ///< Further folders of the cache that it has symbolic links into.
  bool may_mount = true;   ///< A container's daemon would not see our mounts.
  bool may_repeat = true;
  /// Where an environment without a key is to lie, if not anywhere. Its last user's files are removed.
  fs::path home;
};

/// Lends environments that may be written to at will: no write outlives its work, or reaches a file of the
/// cache's, uv's or the user's.
///
/// Where the system allows it, the work's processes see the environment through copy-on-write mounts.
/// Elsewhere it is linked to a spare copy of the column, which is checked afterwards. If anyone has written
/// to that, it is dropped, and the work is done again on a copy of its own.
class Sandboxes {
 public:
  explicit Sandboxes(const Toolbox& tools) : tools_(tools) {}

  /// `work` must give the overlay to each child that it starts. Of its calls, only the last counts.
  using Work = std::function<void(const Clone&, const Overlay&)>;
  void use(const SandboxRequest& request, const Work& work);
  /// The environment that the cache keeps under the request's key, made now if it is missing. Its files are
  /// those of the cache, so no program may run in it but under a mount.
  Clone kept(const SandboxRequest& request) const;

 private:
  bool can_mount();
  Entry home_for(const SandboxRequest& request) const;
  void use_mounted(const SandboxRequest& request, const Work& work) const;
  /// False if the spare copy was written to.
  bool use_spare(const SandboxRequest& request, const Work& work) const;
  void use_copy(const SandboxRequest& request, const Work& work) const;

  const Toolbox& tools_;
  Memo<int, bool> can_mount_;
};

}  // namespace matrix
