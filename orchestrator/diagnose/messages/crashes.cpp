// What a shell, a launcher and the C++ runtime say of a process that dies, and the deaths that are no
// mismatch of binaries.

#include "diagnose/messages/messages.hpp"

namespace matrix::messages {

Answer read_ordinary_error(const Paste& paste) {
  const std::optional<PhraseMatch> hit =
      paste.find({"out of memory", "device-side assert", "an illegal memory access",
                  "unspecified launch failure", "misaligned address", "invalid device ordinal",
                  "CUDA error: initialization error", "collective operation timeout", "uncorrectable ECC",
                  "_STATUS_ALLOC_FAILED", "insufficient shared memory", "can't allocate memory"});
  if (!hit) return std::nullopt;
  return Interpretation(hit->line).suggests(
      CauseId::unknown, "This is an error of the running program, not a mismatch of binaries.",
      "Look for the reason in the program, its input or its resources.");
}

Answer read_crash(const Paste& paste) {
  if (const std::optional<PhraseMatch> hit =
          paste.find({"Illegal instruction", "(SIGILL)", "signal SIGILL", "0xc000001d"});
      hit && !contains(hit->line, "CUDA error")) {
    return Interpretation(hit->line)
        .suggests(CauseId::crash, "The process died of an instruction that this processor lacks.",
                  "Use a build for this processor, or rebuild here without -march=native. `python -X "
                  "faulthandler` shows which import it was.")
        .suggests(CauseId::torch_layout,
                  "An extension built against another torch can crash with every symbol resolved.");
  }
  const std::optional<PhraseMatch> hit = paste.find(
      {"Segmentation fault", "terminate called after throwing", "terminating due to uncaught exception",
       "terminating with uncaught exception", "free(): invalid", "double free or corruption",
       "munmap_chunk(): invalid", "core dumped", "SIGSEGV", "Fatal Python error: Aborted",
       "fatal exception: access violation", "0xC0000005"});
  if (!hit) return std::nullopt;
  return Interpretation(hit->line)
      .suggests(CauseId::crash, "The process died of a signal.")
      .suggests(CauseId::torch_layout,
                "An extension built against another torch can crash with every symbol resolved.")
      .suggests(CauseId::torch_version,
                "One that binds lazily dies when it calls a function that this torch lacks.");
}

Answer read_cpp_frames(const Paste& paste) {
  if (!paste.has({"Exception raised from "}) || !paste.has({"frame #"})) return std::nullopt;
  // torch puts the frames into these messages itself.
  if (paste.has({"CUDA error", "NCCL", "c10d"})) return std::nullopt;
  return Interpretation("an error of torch's reached Python with its C++ frames")
      .notes(fmt::format(
          "It leaves open: TORCH_SHOW_CPP_STACKTRACES=1 adds the same frames, as does a crash handler. {}",
          ask_doctor))
      .suggests(CauseId::pybind11_abi, "The module that raised it has another pybind11 key than torch.");
}

}  // namespace matrix::messages
