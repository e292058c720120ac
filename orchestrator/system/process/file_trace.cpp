#include "system/process/file_trace.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>

#include "system/files/files.hpp"

namespace matrix {
namespace {

std::string names_in(const std::string& folder) {
  Strings names;
  std::error_code error;
  for (fs::directory_iterator item(folder, error), end; !error && item != end; item.increment(error)) {
    if (item->path().filename() != "__pycache__") names.push_back(item->path().filename());
  }
  std::ranges::sort(names);
  return "names " + join(names, "/");
}

}  // namespace

std::string file_stamp(const std::string& path) {
  struct stat status{};
  if (lstat(path.c_str(), &status) != 0) return std::string(absent_stamp);
  if (path.ends_with('/')) return names_in(path);
  if (S_ISDIR(status.st_mode)) return std::string(folder_stamp);
  if (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode)) return std::string(channel_stamp);
  if (std::error_code gone; S_ISLNK(status.st_mode)) return "link " + fs::read_symlink(path, gone).string();
  // The inode is left out, because a copy-on-write mount shows another one.
  return fmt::format("file {} {} {}.{} {}.{}", status.st_mode, status.st_size, status.st_mtim.tv_sec,
                     status.st_mtim.tv_nsec, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

}  // namespace matrix
