// What is said at run time of the driver, of CUDA's libraries, and of builds without GPU code.

#include "diagnose/messages/messages.hpp"

namespace matrix::messages {
namespace {

/// torch gives the newest CUDA that the driver serves, as 1000 * major + 10 * minor.
Interpretation read_old_driver(const PhraseMatch& hit) {
  const std::string found = first_number(after_last(up_to(hit.after.substr(0, 60), ")"), "version"));
  Interpretation reading(hit.line);
  if (found.size() < 4 || found.size() > 5) {
    return reading.suggests(CauseId::gpu_driver,
                            "The driver is too old for this CUDA runtime, or there is none.",
                            "Update the driver (CUDA 12 needs 525, CUDA 13 needs 580), or install the torch "
                            "that suits it: `uv pip install --reinstall --torch-backend=auto torch`.");
  }
  const std::string major = found.substr(0, found.size() - 3);
  const std::string cuda = fmt::format("{}.{}", major, found[found.size() - 2]);
  std::string fix = fmt::format("Update the driver, or install a torch for CUDA {} or older.", cuda);
  if (major == "11" || major == "12") {
    fix = fmt::format(
        "Install a torch for CUDA {}: `uv pip install --reinstall --torch-backend={} torch`. Or "
        "update the driver: CUDA 12 needs 525, and CUDA 13 needs 580.",
        major, major == "11" ? "cu118" : "cu126");
  }
  return reading.suggests(
      CauseId::gpu_driver,
      fmt::format("The driver serves CUDA {}, and this torch was built for a newer one.", cuda), fix);
}

/// The dispatcher's "Could not run 'op' with arguments from the 'CUDA' backend".
Answer read_dispatcher(const Paste& paste) {
  const std::optional<PhraseMatch> hit = paste.find(
      {"with arguments from the 'CUDA' backend", "with arguments from the 'CUDATensorId' backend"});
  if (!hit) return std::nullopt;
  const std::string name = last_word(hit->before, "_:.");
  const std::string fact = fmt::format("{} has no kernel for CUDA", name);
  // Every GPU build can make a tensor; torch's other operators may simply have no such kernel.
  if (starts_with_any(name, {"aten::empty_strided", "aten::empty.memory_format"}))
    return Interpretation(fact).suggests(
        CauseId::cpu_only, "This torch was built without CUDA, or its CUDA library is not linked.");
  if (starts_with_any(name, {"aten::", "quantized::", "_quantized::", "mkldnn::", "onednn::"}))
    return std::nullopt;
  Interpretation reading(fact);
  reading.suggests(CauseId::cpu_only,
                   "The extension that has this operator was built without its CUDA kernels.",
                   "Install its build for torch's CUDA version, from the same index as torch. Or rebuild it "
                   "from a clean tree with CUDA_HOME set and FORCE_CUDA=1.");
  if (const std::optional<PhraseMatch> list = paste.find({"only available for these backends: ["});
      list && first_word(list->after) != "CPU") {
    reading.suggests(CauseId::torch_layout,
                     "Built for another torch, it may have registered them under a wrong key.");
  }
  return reading;
}

}  // namespace

Answer read_driver(const Paste& paste) {
  if (const std::optional<PhraseMatch> hit =
          paste.find({"PTX was compiled with an unsupported toolchain", "cudaErrorUnsupportedPtxVersion",
                      "CUDA_ERROR_UNSUPPORTED_PTX_VERSION"})) {
    return Interpretation(hit->line)
        .suggests(CauseId::gpu_driver,
                  "A binary has only PTX for this GPU, from a newer CUDA than the driver knows.",
                  "Update the driver, or use a build for the CUDA version that `nvidia-smi` shows.")
        .suggests(CauseId::gpu_arch, "With machine code for this GPU, it would need no PTX.",
                  "Rebuild the extension with TORCH_CUDA_ARCH_LIST set to this GPU's capability.");
  }
  if (const std::optional<PhraseMatch> hit =
          paste.find({"PTX JIT compilation failed", "CUDA_ERROR_INVALID_PTX", "cudaErrorInvalidPtx"})) {
    return Interpretation(hit->line)
        .suggests(CauseId::gpu_driver,
                  "The driver could not compile a binary's PTX: it is older than that CUDA.",
                  "Update the driver, or use a build for the CUDA version that `nvidia-smi` shows.")
        .suggests(CauseId::gpu_arch, "Or the PTX is for a later GPU than this one.",
                  "Rebuild the extension with TORCH_CUDA_ARCH_LIST set to this GPU's capability.");
  }
  if (const std::optional<PhraseMatch> hit =
          paste.find({"NVIDIA driver on your system is too old", "driver version is insufficient",
                      "cudaErrorInsufficientDriver", "requires a newer CUDA driver",
                      "not supported in the installed CUDA driver", "cudaErrorCallRequiresNewerDriver",
                      "_STATUS_INSUFFICIENT_DRIVER", "unsatisfied condition: cuda>="}))
    return read_old_driver(*hit);
  if (const std::optional<PhraseMatch> hit =
          paste.find({"forward compatibility was attempted on non supported HW",
                      "unsupported display driver / cuda driver", "Driver/library version mismatch",
                      "CUDA_ERROR_SYSTEM_DRIVER_MISMATCH", "cudaErrorSystemDriverMismatch",
                      "CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE", "CUDA driver is a stub library"})) {
    return Interpretation(hit->line).suggests(
        CauseId::gpu_driver, "The libcuda that was loaded does not belong to the driver that is running.",
        "Reboot if the driver was updated. Otherwise take CUDA's `compat` and `stubs` folders off the "
        "loader's "
        "path, or update the host's driver to the container's CUDA.");
  }
  if (const std::optional<PhraseMatch> hit = paste.find({"device kernel image is invalid"})) {
    return Interpretation(hit->line)
        .suggests(CauseId::gpu_driver,
                  "The driver refused a kernel, most often one from a newer CUDA than it knows.",
                  "Update the driver. For Triton, TRITON_PTXAS_PATH can name the ptxas of an older CUDA.")
        .suggests(CauseId::gpu_arch, "The kernel may have been compiled for another GPU.");
  }
  const std::optional<PhraseMatch> hit = paste.find({"Found no NVIDIA driver on your system"});
  if (!hit) return std::nullopt;
  return Interpretation(hit->line).suggests(
      CauseId::gpu_driver, "torch was built for CUDA, and finds no NVIDIA driver.",
      "Install the driver, or start the container with --gpus all. Without an "
      "NVIDIA GPU, use the device `cpu`.");
}

Answer read_cpu_only(const Paste& paste) {
  if (const std::optional<PhraseMatch> hit = paste.find(
          {"Torch not compiled with CUDA enabled", "not linked with support for cuda devices",
           "without ATen_cuda library", "PyTorch was compiled without CUDA support",
           "'torch._C' has no attribute '_cuda_setDevice'", "'torch._C' has no attribute '_cuda_getDevice",
           "'torch._C' has no attribute '_cuda_resetPeak"}))
    return Interpretation(hit->line).suggests(
        CauseId::cpu_only, "A GPU is wanted, and this torch was built without code for it.");
  if (Answer answer = read_dispatcher(paste)) return answer;
  for (const PhraseMatch& hit :
       paste.find_all({"not compiled with GPU", "not compiled with CUDA", "compiled without GPU support",
                       "compiled without CUDA support", "not built with CUDA support",
                       "wasn't build with CUDA support", "implementation for device cuda"})) {
    if (contains(hit.line, "implementation for") && !contains(hit.line, "not found")) continue;
    return Interpretation(hit.line).suggests(
        CauseId::cpu_only, "An extension was built without its GPU code.",
        "Install its build for torch's CUDA version. Or rebuild it from a "
        "clean tree with a GPU build of torch, "
        "CUDA_HOME set and FORCE_CUDA=1.");
  }
  return std::nullopt;
}

Answer read_cuda_libraries(const Paste& paste) {
  if (const std::optional<PhraseMatch> hit =
          paste.find({"cuDNN version incompatibility", "cuDNN version mismatch",
                      "CUDNN_STATUS_SUBLIBRARY_VERSION_MISMATCH", "CUDNN_STATUS_VERSION_MISMATCH",
                      "Loaded runtime CuDNN library"})) {
    return Interpretation(hit->line).suggests(
        CauseId::cuda_libraries,
        "A cuDNN of another version is loaded in place of torch's, or mixed with it.",
        "Take the system's cuDNN off LD_LIBRARY_PATH (PATH on Windows). If that is not enough, remove every "
        "nvidia-cudnn wheel and install torch again, which brings the one that it pins.");
  }
  if (const std::optional<PhraseMatch> hit =
          paste.find({"Unable to load any of {libcu", "Could not load library libcu",
                      "Could not load library cudnn", "Could not locate cudnn", "Cannot load symbol cudnn",
                      "Cannot load symbol cublas", "CUDNN_STATUS_SUBLIBRARY_LOADING_FAILED",
                      "failed to open libnvrtc-builtins", "failed to open nvrtc-builtins"})) {
    return Interpretation(hit->line).suggests(
        CauseId::cuda_libraries, "A part of a CUDA library that is loaded on demand was not found.",
        "Install the nvidia-* wheel that has it, in the major version that the message names, and put its "
        "`lib` folder first on LD_LIBRARY_PATH (`bin` on PATH on Windows).");
  }
  if (const std::optional<PhraseMatch> hit =
          paste.find({"major version mismatch between cudart and nvrtc"})) {
    return Interpretation(hit->line).suggests(
        CauseId::cuda_libraries, "cuDNN has loaded an NVRTC of another CUDA major than torch's.",
        "Remove the nvidia-* wheels of the other major, take its folders off LD_LIBRARY_PATH, and install "
        "torch again with --force-reinstall.");
  }
  if (const std::optional<PhraseMatch> hit = paste.find({"CUBLAS_STATUS_INVALID_VALUE when calling `cublas"});
      hit && contains(lower(hit->line), "gemm")) {
    return Interpretation(hit->line)
        .suggests(
            CauseId::cuda_libraries,
            "cuBLAS refuses a plain product, most often because it and cuBLASLt come from different "
            "installs.",
            "Take CUDA's folders off LD_LIBRARY_PATH, and install the nvidia-cublas wheel that torch pins.")
        .suggests(CauseId::unknown,
                  "If small products work, the operands are at fault, as by a size past 2^31.",
                  "Look for the reason in the program's input.");
  }
  if (const std::optional<PhraseMatch> hit = paste.find({"Configured CUDA binary not found at"})) {
    const std::string library = file_name(plain_path(trim(first_line(hit->after))));
    return Interpretation(hit->line).suggests(
        CauseId::missing_library,
        fmt::format("This release of the package has no {}, the library for torch's CUDA version.", library),
        "Upgrade the package, or install a torch for an older CUDA.");
  }
  for (const PhraseMatch& hit :
       paste.find_all({"not found in the system path", "is not found or cannot be loaded"})) {
    const std::string library = last_word(hit.before, "_-.*[]");
    if (!starts_with_any(library, {"libcu", "libnv", "libnccl", "cublas", "cudnn"})) continue;
    return Interpretation(fmt::format("{} was not found", library))
        .suggests(CauseId::cuda_libraries, "A CUDA library is in none of the installed nvidia-* wheels.",
                  "Install the wheel that has it; for torch's own, install torch again without --no-deps.");
  }
  return std::nullopt;
}

Answer read_absent_gpu(const Paste& paste) {
  const std::optional<PhraseMatch> hit =
      paste.find({"on a CUDA device but torch.cuda.is_available() is False", "Torch is not able to use GPU",
                  "torch.cuda.is_available() should be True but is False",
                  "Distributed package doesn't have NCCL built in"});
  if (!hit) return std::nullopt;
  return Interpretation(hit->line)
      .suggests(CauseId::cpu_only,
                "This torch may have been built without GPU code: then torch.version.cuda is None.")
      .suggests(CauseId::gpu_driver, "Otherwise there is no GPU, or no driver that is new enough.");
}

}  // namespace matrix::messages
