#include "services/host/gpus.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "gpu/names.hpp"
#include "packages/version.hpp"
#include "services/host/nvidia.hpp"

namespace matrix {
namespace {

/// AMD's GPUs in the kernel's order. The kernel lists them even where ROCm is not installed.
std::vector<Device> amd_devices() {
  Strings nodes;
  std::error_code absent;
  for (const auto& node : fs::directory_iterator("/sys/class/kfd/kfd/topology/nodes", absent))
    nodes.push_back(node.path());
  std::ranges::sort(nodes, version_less);
  std::vector<Device> devices;
  for (const std::string& node : nodes) {
    std::string properties;
    try {
      properties = '\n' + read_file(node + "/properties");
    } catch (const std::system_error&) {
      continue;  // The GPU belongs to another job.
    }
    const auto value_of = [&](const std::string& name) {
      const std::size_t place = properties.find('\n' + name + ' ');
      return place == std::string::npos ? 0
                                        : std::strtoull(&properties[place + name.size() + 2], nullptr, 10);
    };
    // The kernel gives gfx90a as 90010, and a processor as 0.
    const auto version = static_cast<long>(value_of("gfx_target_version"));
    if (version == 0) continue;
    const std::string architecture = gfx_name(version / 10000, version / 100 % 100, version % 100);
    devices.push_back({{architecture, architecture}, fmt::format("GPU-{:016x}", value_of("unique_id"))});
  }
  return devices;
}

/// One GPU of each architecture. A processor's own graphics count only where there is no card.
std::vector<Gpu> distinct_gpus(const std::vector<Device>& devices) {
  std::vector<Gpu> gpus;
  for (const Device& device : devices) {
    const std::string& architecture = device.gpu.architecture;
    if (!architecture.empty() && std::ranges::count(gpus, architecture, &Gpu::architecture) == 0)
      gpus.push_back(device.gpu);
  }
  if (!std::ranges::all_of(gpus, is_integrated)) std::erase_if(gpus, is_integrated);
  return gpus;
}

}  // namespace

DetectedMachine detect_gpus(MachineSpec stated, const Toolbox& tools, const Machine& machine) {
  if (machine.as_stated(stated).foreign || (!stated.gpus.empty() && !stated.driver.empty())) return {stated};
  const NvidiaSetup nvidia = detect_nvidia(tools, machine);
  std::vector<Device> devices = nvidia.devices;
  std::ranges::move(visible_to_rocm(amd_devices(), tools.own), std::back_inserter(devices));
  const std::vector<Gpu> gpus = distinct_gpus(devices);
  const bool is_here = stated.gpus.empty() || std::ranges::any_of(gpus, [&](const Gpu& gpu) {
                         return std::ranges::count(stated.gpus, gpu.architecture, &Gpu::architecture) > 0;
                       });
  if (stated.gpus.empty() && !gpus.empty()) {
    stated.gpus = gpus;
    stated.detected.emplace_back("gpu");
  }
  if (!is_here || !stated.driver.empty()) return {stated};
  stated.driver = nvidia.driver;
  if (!stated.driver.empty()) stated.detected.emplace_back("driver");
  return {stated, nvidia.fault, nvidia.doubt};
}

}  // namespace matrix
