#include "abi/library_names.hpp"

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

bool is_system_library(std::string_view name) {
  return starts_with_any(name, {"libc.so", "libm.so", "libdl.so", "librt.so", "libpthread.so", "libutil.so",
                                "ld-linux", "libstdc++.so", "libgcc_s.so", "libgomp"});
}

}  // namespace matrix
