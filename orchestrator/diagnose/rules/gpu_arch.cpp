#include "diagnose/gpu_code.hpp"
#include "diagnose/rules/rules.hpp"
#include "gpu/coverage.hpp"

namespace matrix::rules {
namespace {

std::vector<Gpu> unserved(const std::vector<Gpu>& wanted, const GpuBuild& build) {
  std::vector<Gpu> gpus;
  if (build.code.bundles.empty()) return gpus;
  std::ranges::copy_if(wanted, std::back_inserter(gpus), [&](const Gpu& gpu) {
    return !count_bundles(build.code, gpu.architecture, build.cuda).serves();
  });
  return gpus;
}

std::string torch_for(const Gpu& gpu, const GpuBuild& build) {
  if (is_amd(gpu.architecture)) return "a ROCm build of torch that has " + gpu.architecture;
  const Strings targets = build.code.targets();
  if (is_amd(targets.front())) return "a CUDA build of torch";
  const bool too_new = std::ranges::any_of(targets, [&](const std::string& target) {
    return target.starts_with("sm_") && version_less(target, gpu.architecture);
  });
  return too_new ? "a build of torch for a newer CUDA" : "a build of torch for an older CUDA";
}

Cause without_code(const std::string& who, const std::vector<Gpu>& gpus, const GpuBuild& build) {
  return {.id = CauseId::gpu_arch,
          .summary = fmt::format("{} has no code for {}.", who, listed(gpus)),
          .evidence = {fmt::format("{} has {}", who, join(build.code.targets(), " "))}};
}

Finding lack_of_code(const Situation& situation, const std::vector<Gpu>& gpus) {
  const Evidence& evidence = situation.evidence;
  const GpuBuild torch = torch_build(situation);
  const GpuBuild own = extension_build(situation);
  const std::vector<Gpu> own_gaps = unserved(gpus, own);
  if (const std::vector<Gpu> gaps = unserved(gpus, torch); !gaps.empty()) {
    Cause cause = without_code(torch_name(evidence), gaps, torch);
    if (!own_gaps.empty())
      cause.evidence.push_back(fmt::format("Nor has the extension any for {}: it has {}", listed(own_gaps),
                                           join(own.code.targets(), " ")));
    std::map<std::string, std::vector<Gpu>> by_build;
    for (const Gpu& gpu : gaps) by_build[torch_for(gpu, torch)].push_back(gpu);
    Strings builds;
    builds.reserve(by_build.size());
    for (const auto& [build, served] : by_build)
      builds.push_back(by_build.size() == 1 ? build : fmt::format("for {} {}", listed(served), build));
    cause.fix = fmt::format("Install {}, and the extensions that go with it.", join(builds, "; "));
    return cause;
  }
  if (own_gaps.empty()) return {};
  Cause cause = without_code("It", own_gaps, own);
  cause.fix =
      fmt::format("{} with {}.",
                  evidence.build ? "Build it" : "Install a release of it that has, or build it from source",
                  architecture_setting(of_vendor(evidence.machine.gpus, is_amd(gpus.front().architecture))));
  return cause;
}

}  // namespace

Finding gpu_arch(const Situation& situation) {
  return lack_of_code(situation, judged_gpus(situation).needed);
}

Finding warn_of_unserved_gpus(const Situation& situation) {
  Finding warning = lack_of_code(situation, judged_gpus(situation).optional);
  if (warning)
    warning->fix =
        "Nothing, if you do not compute on that GPU, which was only detected. Otherwise name it with --gpu.";
  return warning;
}

Finding warn_of_partial_code(const Situation& situation) {
  std::vector<Gpu> gpus;
  Strings facts;
  const GpuBuild own = extension_build(situation);
  for (const Gpu& gpu : situation.evidence.machine.gpus) {
    const BundleCounts whole = count_bundles(own.code, gpu.architecture, own.cuda);
    if (whole.unserved == 0 || !whole.serves()) continue;
    gpus.push_back(gpu);
    for (const BinaryLinkage* binary : situation.working) {
      const BundleCounts reach = count_bundles(binary->traits.device_code, gpu.architecture, own.cuda);
      if (reach.unserved == 0) continue;
      facts.push_back(fmt::format("{}: no code for {} in {} of its {} groups of kernels",
                                  short_path(binary->path, situation.evidence), gpu.architecture,
                                  reach.unserved, reach.total()));
    }
  }
  if (gpus.empty()) return {};
  return Cause{.id = CauseId::gpu_arch,
               .summary = fmt::format("Some of its kernels have no code for {}.", listed(gpus)),
               .evidence = facts,
               .fix =
                   "Nothing, if it picks its kernels by the GPU. A call to one of these fails with \"no "
                   "kernel image\"."};
}

}  // namespace matrix::rules
