#pragma once

#include <optional>

#include "system/files/files.hpp"

namespace matrix {

/// Folders that a child process sees through private copy-on-write mounts (overlayfs). What the child writes
/// there goes under `changes`, and is seen only by later children that get the same Overlay.
struct Overlay {
  Strings folders;
  fs::path changes;

  /// Returns the folder that holds what was written to `folders[folder]`.
  fs::path changes_of(std::size_t folder) const { return changes / std::to_string(folder); }
};

/// Prepares the mounts of an Overlay for one child process. This object must outlive the child.
class OverlayMounts {
 public:
  explicit OverlayMounts(const Overlay& overlay);
  OverlayMounts(const OverlayMounts&) = delete;
  OverlayMounts& operator=(const OverlayMounts&) = delete;
  ~OverlayMounts();

  /// Mounts the folders in a new namespace. It is called between fork and exec, so it allocates nothing.
  /// Returns false, with errno set, if the system refuses.
  bool enter() const;

 private:
  Strings folders_;
  Strings options_;
  std::optional<ScratchFolder> work_;
  std::string user_map_;
  std::string group_map_;
};

}  // namespace matrix
