#include "cli/machine_flags.hpp"

#include "gpu/names.hpp"

namespace matrix {

std::vector<Option> with_machine_options(std::vector<Option> own, MachineFlags& words) {
  own.insert(
      own.end(),
      {{"--gpu", &words.gpus, "GPU", "The target GPUs, such as h100, \"RTX 5090\", sm_120, 12.0, gfx942"},
       {"--driver", &words.driver, "VERSION", "The target's NVIDIA driver version, such as 550"},
       {"--glibc", &words.glibc, "VERSION", "The target's glibc, such as 2.28 (default: this machine's)"},
       {"--glibcxx", &words.glibcxx, "VERSION",
        "The newest GLIBCXX version of the target's libstdc++, such as 3.4.25 (default: this machine's)"},
       {"--platform", &words.platform, "NAME",
        "linux-x86_64, linux-aarch64 or windows-x86_64 (default: this machine's)"}});
  return own;
}

Strings take_trailing_arguments(MachineFlags& words) {
  Strings trailing;
  while (words.gpus.size() > 1 && !find_gpu(words.gpus.back())) {
    trailing.insert(trailing.begin(), words.gpus.back());
    words.gpus.pop_back();
  }
  return trailing;
}

}  // namespace matrix
