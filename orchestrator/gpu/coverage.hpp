#pragma once

// These functions decide which GPUs can run a binary's GPU code, and how to compile for a given GPU.

#include <optional>

#include "model/gpu.hpp"
#include "packages/platform.hpp"

namespace matrix {

/// How many of a binary's code bundles (fat binaries) one GPU can run, and in which way.
struct BundleCounts {
  std::size_t native = 0;       ///< The bundles that have machine code for the GPU.
  std::size_t through_ptx = 0;  ///< The bundles that run only once the driver has compiled their PTX.
  std::size_t unserved = 0;     ///< The bundles that cannot run on the GPU.

  /// Whether at least one bundle runs on the GPU.
  bool serves() const { return native + through_ptx > 0; }
  std::size_t total() const { return native + through_ptx + unserved; }
};

/// Counts the bundles of `code` that a GPU of this architecture can run. Bundles for the other vendor's GPUs
/// are not counted. `cuda` is the CUDA version that compiled the code, or empty if that is unknown.
BundleCounts count_bundles(const DeviceCode& code, const std::string& architecture, const std::string& cuda);
/// Which of the architectures that exist on `platform` can run `code`, and the driver that the code needs on
/// `gpus`, which may be none. Empty if there is no GPU code.
std::optional<GpuCoverage> coverage_of(const DeviceCode& code, const std::string& cuda,
                                       const PlatformName& platform, const std::vector<Gpu>& gpus);

/// Whether a target or an architecture, such as "gfx942", is AMD's.
bool is_amd(std::string_view target);
/// The GPUs that are AMD's if `amd` is set, and otherwise those that are NVIDIA's.
std::vector<Gpu> of_vendor(std::vector<Gpu> gpus, bool amd);
/// An architecture as TORCH_CUDA_ARCH_LIST or PYTORCH_ROCM_ARCH spells it: "9.0", "gfx942".
std::string build_name(const std::string& architecture);
/// The shell assignment that makes torch's build tools compile for these GPUs, such as
/// "TORCH_CUDA_ARCH_LIST=9.0". There must be at least one GPU. Only the first one's vendor counts.
std::string architecture_setting(const std::vector<Gpu>& gpus);

}  // namespace matrix
