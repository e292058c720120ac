#include "system/cache/lock.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "system/signals/signals.hpp"

namespace matrix {

FileLock::FileLock(const fs::path& path) {
  fs::create_directories(path.parent_path());
  file_ = Descriptor(path, O_RDWR | O_CREAT);
}

FileLock::FileLock(const fs::path& path, Mode mode) : FileLock(path) {
  while (!try_lock(mode)) pause_for(0.02);
}

bool FileLock::try_lock(Mode mode) {
  if (flock(file_.get(), (mode == Mode::shared ? LOCK_SH : LOCK_EX) | LOCK_NB) == 0) return true;
  if (errno == EWOULDBLOCK) return false;
  throw std::system_error(errno, std::generic_category(), "cannot lock a file");
}

bool FileLock::is_on(const fs::path& path) const {
  struct stat locked{};
  struct stat named{};
  return fstat(file_.get(), &locked) == 0 && stat(path.c_str(), &named) == 0 && locked.st_ino == named.st_ino;
}

}  // namespace matrix
