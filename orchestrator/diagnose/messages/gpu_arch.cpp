// What torch, the CUDA and HIP runtimes and their compilers say of a GPU for which there is no code.

#include <algorithm>
#include <charconv>

#include "diagnose/messages/messages.hpp"

namespace matrix::messages {
namespace {

/// "8.6", "86" and "sm_86" as 86; 0 for anything else.
int capability_in(std::string_view text) {
  const std::string word = first_word(replace_all(std::string(text.substr(0, 40)), "(", ""), "_.");
  const std::string digits = replace_all(first_number(after_last(word, "_")), ".", "");
  int capability = 0;
  std::from_chars(digits.data(), digits.data() + std::min<std::size_t>(digits.size(), 3), capability);
  return capability;
}

std::string dotted(int capability) { return fmt::format("{}.{}", capability / 10, capability % 10); }

/// One of torch's warnings, taken apart.
struct Warning {
  std::string gpu;
  int capability = 0;
  Strings built_for;      ///< "sm_50", ...
  bool harmless = false;  ///< The GPU is only a later minor version of one that torch has code for.
};

Strings architectures_in(const Paste& paste) {
  Strings found;
  if (const std::optional<PhraseMatch> hit = paste.find({"install supports CUDA capabilities"})) {
    for (const std::string& word : split(up_to(hit->after + '.', "."), ' ')) {
      if (starts_with_any(word, {"sm_", "compute_"})) append_once(found, word);
    }
    return found;
  }
  for (const PhraseMatch& hit : paste.find_all({"which supports hardware CC"}))
    append_once(found, fmt::format("sm_{}", capability_in(last_word(hit.before, "."))));
  return found;
}

std::optional<Warning> find_warning(const Paste& paste) {
  Warning warning{.built_for = architectures_in(paste)};
  if (const std::optional<PhraseMatch> hit =
          paste.find({"which is of cuda capability", "which is of compute capability (CC)"})) {
    const std::string named = after_last(hit->lead, "Found GPU");
    warning.gpu = trim(named.substr(std::min(named.find(' '), named.size())));
    warning.capability = capability_in(hit->after);
    if (const std::optional<PhraseMatch> range =
            paste.find({"Maximum cuda capability supported by this version"})) {
      const int newest =
          capability_in(after_last(range->after.substr(0, range->after.find(") - (") + 10), "("));
      warning.harmless = newest / 10 == warning.capability / 10 && newest <= warning.capability;
    }
    return warning;
  }
  for (const PhraseMatch& hit : paste.find_all({"with CUDA capability sm_"})) {
    if (!Paste(hit.after.substr(0, 120)).has({"is not compatible"})) continue;
    warning.gpu = trim(after_last(hit.lead, ": "));
    warning.capability = capability_in(hit.after);
    return warning;
  }
  if (warning.built_for.empty() && !paste.has({"PyTorch no longer supports this GPU",
                                               "is not compatible with the current PyTorch installation"}))
    return std::nullopt;
  return warning;
}

/// The published builds of torch that serve a capability.
std::string torch_for(int capability) {
  const auto install = [](std::string_view which, std::string_view backend) {
    return fmt::format(
        "Install {}: `uv pip install --reinstall --torch-backend={} torch`, and extensions "
        "that were built for it.",
        which, backend);
  };
  if (capability == 0) return "Install a build of torch whose torch.cuda.get_arch_list() has this GPU.";
  if (capability == 53 || capability == 62 || capability == 72 || capability == 87)
    return "Install NVIDIA's build of torch for this Jetson's JetPack.";
  if (capability < 50) {
    return fmt::format(
        "No current wheel has code for it: build an old torch with TORCH_CUDA_ARCH_LIST={}, or "
        "use the CPU.",
        dotted(capability));
  }
  if (capability < 75) return install("a torch for CUDA 12.6, since later builds drop old GPUs", "cu126");
  if (capability <= 90) return install("a torch for CUDA 11.8 or later", "auto");
  if (capability == 100 || capability == 120)
    return install("torch 2.7 or later for CUDA 12.8 or later", "auto");
  return install("a torch for CUDA 13", "cu130");
}

Interpretation& suggest_other_torch(Interpretation& reading, const Warning& warning) {
  const std::string gpu = warning.gpu.empty() ? "the GPU" : warning.gpu;
  if (warning.capability > 0) reading.proves(fmt::format("{} is sm_{}", gpu, warning.capability));
  if (!warning.built_for.empty()) reading.proves("this torch has code for " + join(warning.built_for, " "));
  return reading.suggests(CauseId::gpu_arch, fmt::format("This build of torch has no code for {}.", gpu),
                          torch_for(warning.capability));
}

Answer read_rocm(const Paste& paste) {
  std::optional<PhraseMatch> hit = paste.find(
      {"HIP error: invalid device function", "hipErrorNoBinaryForGpu", "hipErrorInvalidDeviceFunction",
       "HIP error: no kernel image", "HIP error: device kernel image is invalid", "for GPU arch : gfx",
       "Unable to find code object for all current devices", "No compatible code objects found for",
       "HSA_STATUS_ERROR_INVALID_ISA", "TensileLibrary.dat: Illegal seek",
       "TensileLibrary.dat: No such file"});
  if (!hit) return std::nullopt;
  const std::string target =
      contains(hit->line, " gfx") ? "gfx" + first_word(after_last(hit->line, " gfx")) : "";
  return Interpretation(hit->line).suggests(
      CauseId::gpu_arch,
      fmt::format("The ROCm build has no code for this GPU{}.", target.empty() ? "" : ", " + target),
      fmt::format(
          "Install a ROCm build of torch whose torch.cuda.get_arch_list() has {}, and build extensions "
          "with PYTORCH_ROCM_ARCH set to it. HSA_OVERRIDE_GFX_VERSION=10.3.0 serves most gfx103x, and "
          "11.0.0 most gfx110x; HIP_VISIBLE_DEVICES hides an integrated GPU.",
          target.empty() ? "the target that `rocminfo` shows" : target));
}

/// A compiler that torch or Triton brings, and runs on the user's behalf.
Answer read_jit_compiler(const Paste& paste) {
  const std::optional<PhraseMatch> hit =
      paste.find({"is not defined for option 'gpu-name'", "invalid value for --gpu-architecture"});
  if (!hit) return std::nullopt;
  return Interpretation(hit->line).suggests(CauseId::gpu_arch,
                                            "The CUDA compiler that came with torch does not know this GPU.",
                                            torch_for(capability_in(last_word(hit->before))));
}

}  // namespace

Answer read_missing_kernel(const Paste& paste) {
  if (Answer answer = read_rocm(paste)) return answer;
  const std::optional<PhraseMatch> hit = paste.find(
      {"no kernel image is available", "cudaErrorNoKernelImageForDevice", "CUDA_ERROR_NO_BINARY_FOR_GPU",
       "invalid device function", "cudaErrorInvalidDeviceFunction", "_STATUS_ARCH_MISMATCH",
       "named symbol not found", "cudaErrorSymbolNotFound", "device kernel image is invalid",
       "FlashAttention only supports Ampere", "FATAL: kernel `fmha_", "FATAL: this function is for sm"});
  if (!hit) return read_jit_compiler(paste);
  Interpretation reading(hit->line);
  if (const std::optional<Warning> warning = find_warning(paste); warning && !warning->harmless)
    return suggest_other_torch(reading, *warning);
  if (contains(hit->line, "FlashAttention only")) {
    return reading.suggests(CauseId::gpu_arch, "FlashAttention has no kernels for GPUs before sm_80.",
                            "Use torch's scaled_dot_product_attention on this GPU.");
  }
  reading.suggests(CauseId::gpu_arch, "torch or an extension has no code for this GPU.",
                   "If `torch.ones(1, device='cuda') + 1` fails too, install a torch whose "
                   "torch.cuda.get_arch_list() has this GPU. Otherwise rebuild the extension from a clean "
                   "tree, with TORCH_CUDA_ARCH_LIST set to torch.cuda.get_device_capability(), such as 8.6.");
  if (contains(lower(hit->line), "device function")) {
    reading.suggests(CauseId::cuda_libraries,
                     "An extension may have been built with another CUDA than torch.",
                     "Rebuild it with the toolkit that torch.version.cuda names.");
  }
  return reading;
}

Answer read_gpu_warning(const Paste& paste) {
  const std::optional<Warning> warning = find_warning(paste);
  if (!warning || warning->harmless) return std::nullopt;
  Interpretation reading("torch warned that it was not built for this GPU");
  return suggest_other_torch(reading, *warning);
}

}  // namespace matrix::messages
