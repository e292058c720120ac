#pragma once

#include <optional>

#include "system/files/files.hpp"

namespace matrix {

/// Folders that a child sees through copy-on-write mounts of its own. Nothing else on the machine sees what
/// it writes there, which lies under `changes` for the next child that is given the same.
struct Overlay {
  Strings folders;
  fs::path changes;

  fs::path changes_of(std::size_t folder) const { return changes / std::to_string(folder); }
};

/// The mounts for one child, which it must outlive.
class OverlayMounts {
 public:
  explicit OverlayMounts(const Overlay& overlay);
  OverlayMounts(const OverlayMounts&) = delete;
  OverlayMounts& operator=(const OverlayMounts&) = delete;
  ~OverlayMounts();

  /// Called between fork and exec, so it allocates nothing. False, with errno, if the system refuses.
  bool enter() const;

 private:
  Strings folders_;
  Strings options_;
  std::optional<ScratchFolder> work_;
  std::string user_map_;
  std::string group_map_;
};

}  // namespace matrix
