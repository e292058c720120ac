#include "abi/library_names.hpp"

#include "packages/version.hpp"
#include "text/text.hpp"

namespace matrix {

bool is_torch_library(std::string_view name) {
  return starts_with_any(name, {"libtorch.", "libtorch_", "libc10.", "libc10_", "libshm.", "libcaffe2"});
}

bool is_gpu_library(std::string_view name) {
  return starts_with_any(
      name, {"libcudart", "libcublas", "libcudnn", "libcufft", "libcufile", "libcupti", "libcurand",
             "libcusolver", "libcusparse", "libnccl", "libnpp", "libnvJitLink", "libnvjpeg", "libnvrtc",
             "libnvToolsExt", "libamdhip", "libhip", "libroc"});
}

bool is_driver_library(std::string_view name) {
  return starts_with_any(name, {"libcuda.so", "libnvidia-", "libnvcuvid.so", "libze_loader.so"});
}

bool is_expected_library(std::string_view name) {
  return is_torch_library(name) || is_gpu_library(name) || name.starts_with("libpython");
}

bool is_library_of_python(std::string_view name, std::string_view version) {
  if (version.empty()) return name.starts_with("libpython");
  return name == "libpython3.so" ||
         matches("libpython" + minor_version(version) + "[!0-9]*", std::string(name));
}

bool is_library_name(const std::string& path) {
  const std::size_t suffix = path.find(".so", path.rfind('/') + 1);
  return path.ends_with(".so") || (suffix != std::string::npos &&
                                   path.find_first_not_of(".0123456789", suffix + 3) == std::string::npos);
}

bool is_system_library(std::string_view name) {
  return starts_with_any(name, {"libc.so", "libm.so", "libdl.so", "librt.so", "libpthread.so", "libutil.so",
                                "ld-linux", "libstdc++.so", "libgcc_s.so", "libgomp"});
}

}  // namespace matrix
