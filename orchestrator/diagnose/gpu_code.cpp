#include "diagnose/gpu_code.hpp"

#include <algorithm>

#include "abi/library.hpp"
#include "abi/library_names.hpp"
#include "gpu/coverage.hpp"

namespace matrix {

GpuBuild torch_build(const Situation& situation) {
  const std::string& cuda = situation.evidence.torch.cuda;
  return {situation.linkage.torch.device_code, cuda.empty() ? situation.linkage.torch.cuda : cuda};
}

GpuBuild extension_build(const Situation& situation) {
  GpuBuild build;
  if (!situation.evidence.torch.failure.empty()) return build;
  for (const BinaryLinkage* binary : situation.working) {
    if (is_gpu_library(file_name(binary->path))) continue;
    const DeviceCode& code = binary->traits.device_code;
    build.code.bundles.insert(build.code.bundles.end(), code.bundles.begin(), code.bundles.end());
    keep_newest(build.code.ptx_isa, code.ptx_isa);
    if (!code.bundles.empty()) keep_newest(build.cuda, binary->traits.cuda);
  }
  if (const std::string cuda = torch_build(situation).cuda; cuda.starts_with(build.cuda + '.'))
    build.cuda = cuda;
  return build;
}

PlatformName platform_of_torch(const Situation& situation) {
  const std::string& machine = situation.linkage.torch.machine;
  return {machine.starts_with("Windows") ? System::windows : System::gnu_linux,
          replace_all(machine.substr(machine.rfind(' ') + 1), "-", "_")};
}

JudgedGpus judged_gpus(const Situation& situation) {
  const MachineSpec& machine = situation.evidence.machine;
  if (!contains(machine.detected, "gpu")) return {machine.gpus};
  const bool is_rocm = std::ranges::any_of(situation.linkage.torch.device_code.targets(), is_amd);
  const std::vector<Gpu> own = of_vendor(machine.gpus, is_rocm);
  if (own.empty()) return is_rocm ? JudgedGpus{.needed = machine.gpus} : JudgedGpus{.optional = machine.gpus};
  return {{own.front()}, {own.begin() + 1, own.end()}};
}

}  // namespace matrix
