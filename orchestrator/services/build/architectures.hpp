#pragma once

#include "services/tools/toolbox.hpp"

namespace matrix {

/// The compute capabilities of this machine's NVIDIA GPUs, such as "8.6", each once. The list is empty if
/// `nvidia-smi` is missing or gives no answer.
Strings present_architectures(const Toolbox& tools);

/// A TORCH_CUDA_ARCH_LIST for a build that sets none. The list has an old architecture, no older than
/// `floor`, with PTX for any later GPU. A driver that is older than nvcc refuses that PTX, so the list also
/// has each architecture of `gpus` that both the `nvcc` version and torch's `cuda` version support.
std::string default_architectures(const std::string& floor, const Strings& gpus, const std::string& nvcc,
                                  const std::string& cuda);

}  // namespace matrix
