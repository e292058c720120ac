// The child prints the result of cuInit on one line, and then a line for each GPU with its architecture, a
// tab and its name.

#include "services/host/libcuda.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <array>

namespace matrix {
namespace {

// These are values of CUDA's `CUdevice_attribute`.
constexpr int capability_major = 75;
constexpr int capability_minor = 76;

template <class... Parameters>
auto cuda_function(void* library, const char* name) {
  return reinterpret_cast<int (*)(Parameters...)>(dlsym(library, name));
}

}  // namespace

int print_cuda_devices() {
  void* const library = dlopen("libcuda.so.1", RTLD_NOW);
  if (library == nullptr) return 1;
  const auto init = cuda_function<unsigned>(library, "cuInit");
  const auto get_count = cuda_function<int*>(library, "cuDeviceGetCount");
  const auto get_device = cuda_function<int*, int>(library, "cuDeviceGet");
  const auto get_name = cuda_function<char*, int, int>(library, "cuDeviceGetName");
  const auto get_attribute = cuda_function<int*, int, int>(library, "cuDeviceGetAttribute");
  if (!init || !get_count || !get_device || !get_name || !get_attribute) return 1;

  const int error = init(0);
  fmt::print("{}\n", error);
  int count = 0;
  if (error == cuda_success && get_count(&count) != cuda_success) return 1;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    int device = 0;
    int major = 0;
    int minor = 0;
    std::array<char, 256> name{};
    if (get_device(&device, ordinal) != cuda_success ||
        get_name(name.data(), static_cast<int>(name.size()) - 1, device) != cuda_success ||
        get_attribute(&major, capability_major, device) != cuda_success ||
        get_attribute(&minor, capability_minor, device) != cuda_success)
      return 1;
    fmt::print("sm_{}{}\t{}\n", major, minor, name.data());
  }
  return 0;
}

std::optional<CudaStart> start_cuda(const Toolbox& tools) {
  const Outcome outcome = tools.runner.run({.words = {own_program(), std::string(cuda_devices_command)},
                                            .env = tools.own,
                                            .timeout = 60,
                                            .capture = true});
  if (!outcome.ok()) return std::nullopt;
  CudaStart start{static_cast<int>(std::strtol(outcome.captured.c_str(), nullptr, 10))};
  for (const std::string& line : lines(outcome.captured)) {
    if (const Strings fields = split(line, '\t'); fields.size() == 2)
      start.devices.push_back({{fields[1], fields[0]}});
  }
  return start;
}

}  // namespace matrix
