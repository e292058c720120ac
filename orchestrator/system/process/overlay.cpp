#include "system/process/overlay.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

namespace matrix {
namespace {

std::string escaped(const fs::path& path) {
  return replace_all(replace_all(replace_all(path, "\\", "\\\\"), ",", "\\,"), ":", "\\:");
}

bool write_to(const char* file, std::string_view text) {
  const Descriptor target(open(file, O_WRONLY | O_CLOEXEC));
  return write(target.get(), text.data(), text.size()) == std::ssize(text);
}

}  // namespace

OverlayMounts::OverlayMounts(const Overlay& overlay)
    : folders_(overlay.folders),
      user_map_(fmt::format("{0} {0} 1", geteuid())),
      group_map_(fmt::format("{0} {0} 1", getegid())) {
  if (folders_.empty()) return;
  const Overlay work{{}, work_.emplace(overlay.changes).path()};
  for (std::size_t i = 0; i < folders_.size(); ++i) {
    fs::create_directory(overlay.changes_of(i));
    fs::create_directory(work.changes_of(i));
    // Without `volatile`, each child's end would wait for the whole disk to be synced.
    options_.push_back(fmt::format("lowerdir={},upperdir={},workdir={},userxattr,volatile",
                                   escaped(folders_[i]), escaped(overlay.changes_of(i)),
                                   escaped(work.changes_of(i))));
  }
}

OverlayMounts::~OverlayMounts() {
  // The kernel leaves folders there that not even their owner may list.
  for (std::size_t i = 0; work_ && i < folders_.size(); ++i) {
    for (const char* name : {"work", "work/incompat", "work/incompat/volatile"})
      chmod((*work_ / std::to_string(i) / name).c_str(), S_IRWXU);
  }
}

bool OverlayMounts::enter() const {
  if (folders_.empty()) return true;
  // Whoever may not mount can often do so in a user namespace, in which they stay themselves.
  const bool apart =
      unshare(CLONE_NEWNS) == 0 ||
      (unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0 && write_to("/proc/self/setgroups", "deny") &&
       write_to("/proc/self/uid_map", user_map_) && write_to("/proc/self/gid_map", group_map_));
  if (!apart || mount(nullptr, "/", nullptr, MS_REC | MS_SLAVE, nullptr) != 0) return false;
  for (std::size_t i = 0; i < folders_.size(); ++i) {
    if (mount("overlay", folders_[i].c_str(), "overlay", 0, options_[i].c_str()) != 0) return false;
  }
  return true;
}

}  // namespace matrix
