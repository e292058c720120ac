#include "diagnose/gpu_code.hpp"
#include "diagnose/rules/rules.hpp"
#include "gpu/coverage.hpp"
#include "gpu/drivers.hpp"

namespace matrix::rules {
namespace {

Finding too_old_for_runtime(const Situation& situation, const std::string& who, const std::string& cuda) {
  const std::string& driver = situation.evidence.machine.driver;
  const std::string needed = driver_for_cuda(cuda, system_of(situation));
  if (!is_older_driver(driver, needed)) return {};
  const std::string runs = cuda_of_driver(driver, system_of(situation));
  return Cause{
      .id = CauseId::gpu_driver,
      .summary = fmt::format("{} is built for CUDA {}, which needs driver {} or later, and the driver is {}.",
                             who, cuda, needed, driver),
      .evidence = {fmt::format(
          "Driver {} runs {}", driver,
          runs.empty() ? "no CUDA that torch is built for" : "CUDA up to " + runs + ".x")},
      .fix = runs.empty() ? fmt::format("Upgrade the driver to {} or later.", needed)
                          : fmt::format("Install a build for CUDA {}, or upgrade the driver to {} or later.",
                                        runs, needed)};
}

/// With `wholly`, only where no machine code serves the GPU at all.
Finding too_old_for_ptx(const Situation& situation, const std::string& who, const GpuBuild& build,
                        bool wholly) {
  const MachineSpec& machine = situation.evidence.machine;
  const std::string needed = driver_for_ptx(build.code.ptx_isa);
  if (!is_older_driver(machine.driver, needed)) return {};
  std::vector<Gpu> gpus;
  std::ranges::copy_if(machine.gpus, std::back_inserter(gpus), [&](const Gpu& gpu) {
    const BundleCounts reach = count_bundles(build.code, gpu.architecture, build.cuda);
    return reach.through_ptx > 0 && (reach.native == 0) == wholly;
  });
  if (gpus.empty()) return {};
  return Cause{
      .id = CauseId::gpu_driver,
      .summary = fmt::format("{} serves {} {} through PTX {}, which driver {} cannot compile.", who,
                             listed(gpus), wholly ? "only" : "in part", build.code.ptx_isa, machine.driver),
      .evidence = {fmt::format("{} has {}", who, join(build.code.targets(), " ")),
                   fmt::format("PTX {} needs driver {} or later", build.code.ptx_isa, needed)},
      .fix = fmt::format("Upgrade the driver to {} or later, or build it with {}.", needed,
                         architecture_setting(machine.gpus))};
}

}  // namespace

Finding gpu_driver(const Situation& situation) {
  const std::vector<Gpu>& gpus = situation.evidence.machine.gpus;
  if (situation.evidence.machine.driver.empty() ||
      (!gpus.empty() && std::ranges::all_of(gpus, is_amd, &Gpu::architecture)))
    return {};
  for (const auto& [who, build] : {std::pair(torch_name(situation.evidence), torch_build(situation)),
                                   std::pair(std::string("It"), extension_build(situation))}) {
    if (Finding runtime = too_old_for_runtime(situation, who, build.cuda)) return runtime;
    if (Finding ptx = too_old_for_ptx(situation, who, build, true)) return ptx;
  }
  return {};
}

Finding warn_of_new_ptx(const Situation& situation) {
  if (situation.evidence.machine.driver.empty()) return {};
  return too_old_for_ptx(situation, "It", extension_build(situation), false);
}

}  // namespace matrix::rules
