#include "services/host/machine.hpp"

#include <glob.h>
#include <gnu/libc-version.h>
#include <sys/utsname.h>

#include "system/files/files.hpp"

namespace matrix {
namespace {

void read_configuration(const fs::path& file, Strings& folders, int depth) {
  std::error_code ignored;
  if (depth > 8 || !fs::is_regular_file(file, ignored)) return;
  for (const std::string& whole : lines(read_file(file))) {
    const std::string line = trim(whole.substr(0, whole.find('#')));
    if (line.starts_with('/')) folders.push_back(line);
    if (!line.starts_with("include ")) continue;
    glob_t found{};
    if (glob((file.parent_path() / trim(line.substr(8))).c_str(), 0, nullptr, &found) == 0) {
      for (std::size_t i = 0; i < found.gl_pathc; ++i)
        read_configuration(found.gl_pathv[i], folders, depth + 1);
    }
    globfree(&found);
  }
}

}  // namespace

Machine detect_machine() {
  utsname host{};
  uname(&host);
  Machine machine{host.nodename, host.machine, gnu_get_libc_version()};
  // The folders that ldconfig indexes, and the loader's defaults.
  read_configuration("/etc/ld.so.conf", machine.library_folders, 0);
  append(machine.library_folders, {"/lib64", "/usr/lib64", "/lib", "/usr/lib"});
  std::error_code ignored;
  std::erase_if(machine.library_folders,
                [&](const std::string& folder) { return !fs::is_directory(folder, ignored); });
  return machine;
}

}  // namespace matrix
