#include "abi/library_names.hpp"

#include "packages/version.hpp"
#include "system/binary/formats.hpp"
#include "text/text.hpp"

namespace matrix {
namespace {

/// Whether it is a DLL whose name, in any case, starts in one of these ways.
bool is_dll(std::string_view name, std::initializer_list<std::string_view> prefixes) {
  return is_windows_name(name) && lower(std::string(name)).ends_with(".dll") &&
         starts_with_any(lower(std::string(name)), prefixes);
}

/// Those of every Windows, and the redistributable runtimes of its compiler.
bool is_system_dll(std::string_view name) {
  static const Strings known = split(
      "ucrtbase msvcrt vcomp140 concrt140 advapi32 avicap32 avrt bcrypt bcryptprimitives cabinet cfgmgr32 "
      "combase comctl32 comdlg32 crypt32 d2d1 d3d9 d3d11 d3d12 dbgeng dbghelp dnsapi dwmapi dwrite dxcore "
      "dxgi dxva2 gdi32 gdiplus glu32 imagehlp imm32 iphlpapi kernel32 kernelbase mf mfplat mfreadwrite mpr "
      "msimg32 mswsock ncrypt netapi32 normaliz ntdll ole32 oleaut32 opengl32 pdh powrprof propsys psapi "
      "rpcrt4 secur32 setupapi shcore shell32 shlwapi user32 userenv usp10 uxtheme version winhttp wininet "
      "winmm wintrust wldap32 ws2_32 wsock32 wtsapi32",
      ' ');
  const std::string stem = lower(std::string(name.substr(0, name.find('.'))));
  return is_dll(name, {"api-ms-", "ext-ms-", "msvcp140", "vcruntime140"}) ||
         (contains(known, stem) && is_dll(name, {stem}));
}

}  // namespace

bool is_torch_library(std::string_view name) {
  return starts_with_any(name, {"libtorch.", "libtorch_", "libc10.", "libc10_", "libshm.", "libcaffe2"}) ||
         is_dll(name, {"torch.", "torch_cpu.", "torch_cuda", "torch_global_deps.", "torch_hip.",
                       "torch_python.", "torch_xpu", "c10.", "c10_", "shm.", "caffe2"});
}

bool is_loaded_by_torch(const std::string& path) {
  return is_torch_library(file_name(path)) || is_windows_name(path);
}

bool is_gpu_library(std::string_view name) {
  return starts_with_any(
             name, {"libcudart", "libcublas", "libcudnn", "libcufft", "libcufile", "libcupti", "libcurand",
                    "libcusolver", "libcusparse", "libnccl", "libnpp", "libnvJitLink", "libnvjpeg",
                    "libnvrtc", "libnvToolsExt", "libamdhip", "libhip", "libroc"}) ||
         is_dll(name, {"cudart64", "cublas", "cudnn",     "cufft",     "cupti64",   "curand64",   "cusolver",
                       "cusparse", "npp",    "nvjitlink", "nvjpeg64",  "nvrtc",     "nvtoolsext", "amdhip",
                       "hipblas",  "hipfft", "hiprand",   "hiprtc",    "hipsolver", "hipsparse",  "libhip",
                       "rocblas",  "rocfft", "rocrand",   "rocsolver", "rocsparse"});
}

bool is_driver_library(std::string_view name) {
  return starts_with_any(name, {"libcuda.so", "libnvidia-", "libnvcuvid.so", "libze_loader.so"}) ||
         is_dll(name, {"nvcuda.", "nvml.", "nvcuvid.", "nvapi64.", "nvencodeapi64.", "ze_loader."});
}

bool is_expected_library(std::string_view name) {
  return is_torch_library(name) || is_gpu_library(name) || is_library_of_python(name, "");
}

bool is_library_of_python(std::string_view name, std::string_view version) {
  if (version.empty()) return name.starts_with("libpython") || is_dll(name, {"python3"});
  const std::string dll = "python" + replace_all(minor_version(version), ".", "");
  if (is_dll(name, {"python3.", "python3t.", dll + ".", dll + "t."})) return true;
  return name == "libpython3.so" ||
         matches("libpython" + minor_version(version) + "[!0-9]*", std::string(name));
}

bool is_library_name(const std::string& path) {
  if (is_windows_name(path) || path.ends_with(".dylib")) return true;
  const std::size_t suffix = path.find(".so", path.rfind('/') + 1);
  return path.ends_with(".so") || (suffix != std::string::npos &&
                                   path.find_first_not_of(".0123456789", suffix + 3) == std::string::npos);
}

bool is_system_library(std::string_view name) {
  return starts_with_any(name, {"libc.so", "libm.so", "libdl.so", "librt.so", "libpthread.so", "libutil.so",
                                "ld-linux", "libstdc++.so", "libgcc_s.so", "libgomp"}) ||
         is_system_dll(name);
}

bool is_on_every_system(std::string_view name) { return is_system_library(name) || name == "libz.so.1"; }

}  // namespace matrix
