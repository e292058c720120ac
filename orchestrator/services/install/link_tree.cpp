#include "services/install/link_tree.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <memory>

#include "system/signals/signals.hpp"

namespace matrix {

namespace {

/// Python and make both go by the time of a source to tell whether what was compiled from it is stale.
void copy_with_time(const fs::path& source, const fs::path& target) {
  if (fs::exists(fs::symlink_status(target))) return;
  fs::copy(source, target, fs::copy_options::copy_symlinks);
  if (!fs::is_symlink(source)) fs::last_write_time(target, fs::last_write_time(source));
}

}  // namespace

// A torch has thousands of files, and every cell links them: names relative to open folders halve the time.
void link_tree(const fs::path& source, const fs::path& target, Sharing sharing, const Strings& left_out) {
  check_interrupt();
  fs::create_directory(target);
  const Descriptor to(target, O_RDONLY | O_DIRECTORY);
  const std::unique_ptr<DIR, int (*)(DIR*)> from(opendir(source.c_str()), closedir);
  if (!from)
    throw fs::filesystem_error("cannot read", source, std::error_code(errno, std::generic_category()));
  while (const dirent* entry = readdir(from.get())) {
    const std::string_view name = entry->d_name;
    if (name == "." || name == ".." || contains(left_out, name)) continue;
    if (entry->d_type == DT_DIR ||
        (entry->d_type == DT_UNKNOWN && fs::is_directory(fs::symlink_status(source / name)))) {
      Strings inner;
      for (const std::string& path : left_out) {
        if (path.starts_with(std::string(name) + "/")) inner.push_back(path.substr(name.size() + 1));
      }
      link_tree(source / name, target / name, sharing, inner);
    } else if (sharing == Sharing::copy ||
               linkat(dirfd(from.get()), entry->d_name, to.get(), entry->d_name, 0) != 0) {
      copy_with_time(source / name, target / name);
    }
  }
}

Strings prefix_entries(const fs::path& source) {
  Strings entries;
  if (source == "/usr" || source == "/usr/local") return entries;
  for (const std::string part : {"bin", "lib", "include"}) {
    std::error_code absent;
    for (const auto& entry : fs::directory_iterator(source / part, absent)) {
      const fs::path name = entry.path().filename();
      if (part == "include" || !matches("python[0-9]*", name)) entries.push_back(part / name);
    }
  }
  std::ranges::sort(entries);
  return entries;
}

void link_prefix(const fs::path& source, const fs::path& made_at, const fs::path& target, Sharing sharing) {
  for (const std::string& name : prefix_entries(source)) {
    const fs::path entry = source / name;
    const fs::path place = target / name;
    if (fs::exists(fs::symlink_status(place))) continue;
    fs::create_directories(place.parent_path());
    if (name.starts_with("bin/") && fs::is_regular_file(entry) && read_file(entry, 2) == "#!") {
      write_file(place,
                 replace_all(read_file(entry), (made_at / "bin/").string(), (target / "bin/").string()));
      fs::permissions(place, fs::status(entry).permissions());
    } else if (sharing == Sharing::link) {
      fs::create_symlink(entry, place);
    } else if (fs::is_directory(fs::symlink_status(entry))) {
      link_tree(entry, place, sharing);
    } else {
      copy_with_time(entry, place);
    }
  }
}

void copy_files(const fs::path& source, const Strings& names, const fs::path& target) {
  fs::create_directories(target);
  for (const std::string& name : names) {
    check_interrupt();
    fs::create_directories((target / name).parent_path());
    copy_with_time(source / name, target / name);
  }
}

}  // namespace matrix
