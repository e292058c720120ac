#pragma once

// Starts CUDA through the driver's own library. That happens in a child process, since a broken driver may
// crash or hang.

#include <optional>

#include "gpu/visibility.hpp"
#include "services/tools/toolbox.hpp"

namespace matrix {

// These are values of CUDA's `CUresult`.
constexpr int cuda_success = 0;
constexpr int cuda_stub_library = 34;
constexpr int cuda_no_device = 100;
constexpr int cuda_driver_mismatch = 803;
constexpr int cuda_no_forward_compatibility = 804;

/// What came of starting CUDA.
struct CudaStart {
  int error = cuda_success;     ///< What `cuInit` returned.
  std::vector<Device> devices;  ///< The GPUs that CUDA offers, in its own order.
};

/// Starts CUDA with the user's own environment. Empty if libcuda could not be loaded or gave no answer.
std::optional<CudaStart> start_cuda(const Toolbox& tools);

/// The name of the hidden command that `start_cuda` runs.
constexpr std::string_view cuda_devices_command = "cuda-devices";
/// Carries out that command, and returns its exit status.
int print_cuda_devices();

}  // namespace matrix
