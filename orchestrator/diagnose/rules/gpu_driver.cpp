#include <array>

#include "diagnose/gpu_code.hpp"
#include "diagnose/rules/rules.hpp"
#include "gpu/coverage.hpp"
#include "gpu/drivers.hpp"

namespace matrix::rules {
namespace {

Finding too_old_for_runtime(const Situation& situation, const std::string& who, const std::string& cuda) {
  const std::string& driver = situation.evidence.machine.driver;
  const std::string needed = driver_for_cuda(cuda, platform_of_torch(situation).system);
  if (!is_older_driver(driver, needed)) return {};
  const std::string runs = cuda_of_driver(driver, platform_of_torch(situation).system);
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
                        const std::vector<Gpu>& wanted, bool wholly) {
  const MachineSpec& machine = situation.evidence.machine;
  const std::string needed = driver_for_ptx(build.code.ptx_isa);
  if (!is_older_driver(machine.driver, needed)) return {};
  std::vector<Gpu> gpus;
  std::ranges::copy_if(wanted, std::back_inserter(gpus), [&](const Gpu& gpu) {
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

std::array<std::pair<std::string, GpuBuild>, 2> named_builds(const Situation& situation) {
  return {{{torch_name(situation.evidence), torch_build(situation)}, {"It", extension_build(situation)}}};
}

/// No other build helps here, so the fix names a driver that is enough for the GPUs and for these builds.
Finding unfit_for_gpus(const Situation& situation) {
  const MachineSpec& machine = situation.evidence.machine;
  const std::vector<Gpu> gpus = gpus_without_driver(machine);
  if (gpus.empty()) return {};
  Cause cause{.id = CauseId::gpu_driver,
              .summary = fmt::format("Driver {} does not run {}.", machine.driver, listed(gpus))};
  std::string newest;
  for (const Gpu& gpu : gpus) {
    const std::string last = last_driver_for(gpu);
    cause.evidence.push_back(fmt::format("{} needs driver {} {}", gpu.name, driver_for_gpus({gpu}),
                                         last.empty() ? "or later" : "to " + last));
    if (is_older_driver(last, machine.driver) && (newest.empty() || version_less(last, newest)))
      newest = last;
  }
  std::string oldest = driver_for_gpus(machine.gpus);
  for (const auto& [who, build] : named_builds(situation)) {
    oldest = newer_driver(oldest, driver_for_cuda(build.cuda, platform_of_torch(situation).system));
    if (const Finding ptx = too_old_for_ptx(situation, who, build, machine.gpus, true)) {
      oldest = newer_driver(oldest, driver_for_ptx(build.code.ptx_isa));
      append(cause.evidence, ptx->evidence);
    }
  }
  cause.fix = newest.empty() ? fmt::format("Upgrade the driver to {} or later.", oldest)
                             : fmt::format("Use a driver of branch {}.", newest);
  return cause;
}

/// The table of drivers ends before this PTX, so a driver that is newer than the table may still be too old.
Finding unknown_ptx(const Situation& situation, const std::string& who, const GpuBuild& build) {
  const MachineSpec& machine = situation.evidence.machine;
  const auto needs_ptx = [&](const Gpu& gpu) {
    return count_bundles(build.code, gpu.architecture, build.cuda).through_ptx > 0;
  };
  if (is_known_ptx(build.code.ptx_isa) || std::ranges::none_of(machine.gpus, needs_ptx)) return {};
  return Cause{.id = CauseId::gpu_driver,
               .summary = fmt::format("{} needs PTX {}, and it is not known whether driver {} compiles that.",
                                      who, build.code.ptx_isa, machine.driver),
               .evidence = {fmt::format("{} has {}", who, join(build.code.targets(), " "))},
               .fix =
                   "Nothing, if `nvidia-smi` shows the CUDA version of the build or a later one. Otherwise "
                   "upgrade the driver."};
}

}  // namespace

Finding gpu_driver(const Situation& situation) {
  if (Finding unfit = unfit_for_gpus(situation)) return unfit;
  const std::vector<Gpu>& gpus = situation.evidence.machine.gpus;
  if (situation.evidence.machine.driver.empty() ||
      (!gpus.empty() && std::ranges::all_of(gpus, is_amd, &Gpu::architecture)))
    return {};
  for (const auto& [who, build] : named_builds(situation)) {
    if (Finding runtime = too_old_for_runtime(situation, who, build.cuda)) return runtime;
    if (Finding ptx = too_old_for_ptx(situation, who, build, judged_gpus(situation).needed, true)) return ptx;
  }
  return {};
}

Finding warn_of_new_ptx(const Situation& situation) {
  if (situation.evidence.machine.driver.empty()) return {};
  for (const auto& [who, build] : named_builds(situation)) {
    if (Finding ptx = too_old_for_ptx(situation, who, build, judged_gpus(situation).optional, true))
      return ptx;
    if (Finding ptx = unknown_ptx(situation, who, build)) return ptx;
  }
  return too_old_for_ptx(situation, "It", extension_build(situation), situation.evidence.machine.gpus, false);
}

}  // namespace matrix::rules
