#include "services/host/host_key.hpp"

#include <algorithm>

namespace matrix {

Key host_key(const Toolbox& tools) {
  Key key("notes", 1);
  Strings files{own_program(), "/etc/ld.so.cache"};
  for (const char* folder :
       {"/usr/lib/x86_64-linux-gnu", "/usr/lib/aarch64-linux-gnu", "/usr/lib64", "/usr/lib"}) {
    for (const char* name : {"libc.so.6", "libstdc++.so.6", "libgcc_s.so.1"})
      files.push_back(fs::path(folder) / name);
  }
  for (const std::string& file : files) {
    if (fs::exists(file)) key.add("files", tools.cache.file_hash(file));
  }

  Strings devices;
  for (const auto& entry : fs::directory_iterator("/dev")) {
    if (matches_any({"nvidia[0-9]*", "kfd"}, entry.path().filename())) devices.push_back(entry.path());
  }
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator("/proc/driver/nvidia/gpus", ignored)) {
    devices.push_back(first_line(read_file(entry.path() / "information")));
  }
  std::ranges::sort(devices);
  key.add("GPUs", devices);
  if (fs::exists("/proc/driver/nvidia/version")) key.add("driver", read_file("/proc/driver/nvidia/version"));
  for (const auto& [name, value] : gpu_settings(tools.own)) key.add(name, value);
  return key;
}

}  // namespace matrix
