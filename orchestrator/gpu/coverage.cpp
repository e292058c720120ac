#include "gpu/coverage.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "gpu/drivers.hpp"
#include "gpu/names.hpp"
#include "packages/version.hpp"

namespace matrix {
namespace {

/// One of NVIDIA's targets, or architectures: "sm_90a", "compute_100f".
struct Target {
  explicit Target(const std::string& text) : ptx(text.starts_with("compute_")), suffix(text.back()) {
    capability = std::strtol(text.c_str() + text.find('_') + 1, nullptr, 10);
    // Thor was 10.1 until CUDA 13.
    if (capability == 101) capability = 110;
  }
  bool is_jetson() const {
    return capability == 53 || capability == 62 || capability == 72 || capability == 87;
  }

  bool ptx;
  char suffix;
  long capability = 0;
};

bool runs_on(const Target& code, const Target& gpu, const std::string& cuda) {
  if (code.capability == gpu.capability) return true;
  if (code.suffix == 'a' || code.capability > gpu.capability) return false;
  if (code.ptx && code.suffix != 'f') return true;
  if (code.capability / 10 != gpu.capability / 10 || code.is_jetson()) return false;
  return !gpu.is_jetson() || (gpu.capability == 87 && !cuda.empty() && !version_less(cuda, "13.2"));
}

bool runs_on_amd(const std::string& code, const std::string& gpu) {
  static const StringMap generic{{"gfx9-generic", "gfx90[02469c]"}, {"gfx9-4-generic", "gfx9[45]?"},
                                 {"gfx10-1-generic", "gfx101?"},    {"gfx10-3-generic", "gfx103?"},
                                 {"gfx11-generic", "gfx11[05]?"},   {"gfx12-generic", "gfx120?"}};
  return matches(lookup(generic, code, code), gpu);
}

}  // namespace

bool is_amd(std::string_view target) { return target.starts_with("gfx"); }

std::vector<Gpu> of_vendor(std::vector<Gpu> gpus, bool amd) {
  std::erase_if(gpus, [&](const Gpu& gpu) { return is_amd(gpu.architecture) != amd; });
  return gpus;
}

BundleCounts count_bundles(const DeviceCode& code, const std::string& architecture, const std::string& cuda) {
  BundleCounts reach;
  for (const CodeBundle& bundle : code.bundles) {
    if (bundle.targets.empty() || is_amd(bundle.targets.front()) != is_amd(architecture)) continue;
    bool native = false;
    bool compiled = false;
    for (const std::string& target : bundle.targets) {
      if (is_amd(target) ? runs_on_amd(target, architecture)
                         : runs_on(Target(target), Target(architecture), cuda))
        (target.starts_with("compute_") ? compiled : native) = true;
    }
    (native ? reach.native : compiled ? reach.through_ptx : reach.unserved) += bundle.count;
  }
  return reach;
}

std::optional<GpuCoverage> coverage_of(const DeviceCode& code, const std::string& cuda,
                                       const PlatformName& platform, const std::vector<Gpu>& gpus) {
  if (code.bundles.empty()) return std::nullopt;
  GpuCoverage coverage{.code = code.targets()};
  for (const Gpu& gpu : known_gpus()) {
    const BundleCounts reach = count_bundles(code, gpu.architecture, cuda);
    if (!reach.serves() || (platform.cpu == "x86_64" && needs_arm({gpu.architecture, gpu.architecture})))
      continue;
    (reach.native > 0 ? coverage.native : coverage.through_ptx).push_back(gpu.architecture);
    if (reach.unserved > 0) coverage.partly.push_back(gpu.architecture);
  }
  if (!std::ranges::all_of(coverage.code, is_amd))
    coverage.oldest_driver = driver_for_cuda(cuda, platform.system);
  if (!coverage.oldest_driver.empty())
    coverage.oldest_driver = newer_driver(coverage.oldest_driver, driver_for_gpus(gpus));
  if (const std::string for_ptx = driver_for_ptx(code.ptx_isa);
      !coverage.through_ptx.empty() && !for_ptx.empty()) {
    const std::string& oldest = coverage.through_ptx.front();
    coverage.oldest_ptx_driver = newer_driver(for_ptx, driver_for_gpus({{oldest, oldest}}));
  }
  return coverage;
}

std::string build_name(const std::string& architecture) {
  if (is_amd(architecture)) return architecture;
  const long capability = Target(architecture).capability;
  return fmt::format("{}.{}", capability / 10, capability % 10);
}

std::string architecture_setting(const std::vector<Gpu>& gpus) {
  Strings names;
  for (const Gpu& gpu : of_vendor(gpus, is_amd(gpus.front().architecture)))
    append_once(names, build_name(gpu.architecture));
  return (is_amd(names.front()) ? "PYTORCH_ROCM_ARCH=" : "TORCH_CUDA_ARCH_LIST=") +
         shell_quote(join(names, ";"));
}

}  // namespace matrix
