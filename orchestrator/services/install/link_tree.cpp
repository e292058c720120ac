#include "services/install/link_tree.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <memory>

#include "system/signals/signals.hpp"

namespace matrix {

// A torch has thousands of files, and every cell links them: names relative to open folders halve the time.
void link_tree(const fs::path& source, const fs::path& target, const Strings& left_out) {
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
      link_tree(source / name, target / name, inner);
    } else if (linkat(dirfd(from.get()), entry->d_name, to.get(), entry->d_name, 0) != 0 && errno != EEXIST) {
      fs::copy(source / name, target / name, fs::copy_options::copy_symlinks);
    }
  }
}

void link_prefix(const fs::path& source, const fs::path& target) {
  if (source == "/usr" || source == "/usr/local") return;
  for (const std::string_view part : {"bin", "lib", "include"}) {
    if (!fs::is_directory(source / part)) continue;
    fs::create_directories(target / part);
    for (const auto& entry : fs::directory_iterator(source / part)) {
      const fs::path name = entry.path().filename();
      const fs::path place = target / part / name;
      if (fs::exists(fs::symlink_status(place)) || (part != "include" && matches("python[0-9]*", name)))
        continue;
      const bool is_script = part == "bin" && entry.is_regular_file() && read_file(entry, 2) == "#!";
      if (is_script) {
        write_file(place,
                   replace_all(read_file(entry), (source / "bin/").string(), (target / "bin/").string()));
        fs::permissions(place, entry.status().permissions());
      } else {
        fs::create_symlink(entry, place);
      }
    }
  }
}

void copy_files(const fs::path& source, const Strings& names, const fs::path& target) {
  fs::create_directories(target);
  for (const std::string& name : names) {
    check_interrupt();
    fs::create_directories((target / name).parent_path());
    fs::copy(source / name, target / name, fs::copy_options::copy_symlinks | fs::copy_options::skip_existing);
  }
}

}  // namespace matrix
