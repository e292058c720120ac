#include "abi/library_names.hpp"
#include "diagnose/gpu_code.hpp"
#include "diagnose/rules/rules.hpp"
#include "gpu/coverage.hpp"

namespace matrix::rules {
namespace {

Finding torch_without_gpu(const Situation& situation) {
  const Evidence& evidence = situation.evidence;
  const std::vector<Gpu>& gpus = evidence.machine.gpus;
  const GpuBuild torch = torch_build(situation);
  const auto for_gpu = [](const std::string& path) {
    return is_torch_library(file_name(path)) && contains_any(file_name(path), {"_cuda", "_hip"});
  };
  if (gpus.empty() || !situation.linkage.inspected || !evidence.torch.failure.empty() ||
      !torch.cuda.empty() || !torch.code.bundles.empty() ||
      std::ranges::any_of(evidence.torch.libraries, for_gpu))
    return {};
  return Cause{.id = CauseId::cpu_only,
               .summary = fmt::format("{} is built without GPU code, so it cannot use {}.",
                                      torch_name(evidence), listed(gpus)),
               .evidence = {"It has no library for CUDA or ROCm"},
               .fix = fmt::format("Install a {} build of torch, and the extensions that go with it.",
                                  is_amd(gpus.front().architecture) ? "ROCm" : "CUDA")};
}

/// A GPU that was only detected, and not named by the user, need not be wanted.
bool is_wanted(const MachineSpec& machine) { return !contains(machine.detected, "gpu"); }

}  // namespace

Finding cpu_only(const Situation& situation) {
  return is_wanted(situation.evidence.machine) ? torch_without_gpu(situation) : Finding();
}

Finding warn_of_no_gpu_code(const Situation& situation) {
  const Evidence& evidence = situation.evidence;
  if (Finding torch = torch_without_gpu(situation)) return torch;
  const auto uses_gpu = [](const BinaryLinkage* binary) { return !binary->traits.cuda.empty(); };
  if (evidence.machine.gpus.empty() || !is_wanted(evidence.machine) || situation.working.empty() ||
      !situation.blocking.empty() || !extension_build(situation).code.bundles.empty() ||
      std::ranges::any_of(situation.working, uses_gpu))
    return {};
  return Cause{
      .id = CauseId::cpu_only,
      .summary = "It has no GPU code of its own.",
      .evidence = {fmt::format("Of its {}, none holds kernels", counted(situation.working.size(), "file"))},
      .fix = fmt::format("Nothing, if it has no GPU operators. Otherwise install its GPU build, or build it "
                         "with FORCE_CUDA=1 {}.",
                         architecture_setting(evidence.machine.gpus))};
}

}  // namespace matrix::rules
