#pragma once

#include "services/tools/toolbox.hpp"

namespace matrix {

/// The compute capabilities of this machine's NVIDIA GPUs, such as "8.6", each once. None where `nvidia-smi`
/// is missing or cannot tell.
Strings present_architectures(const Toolbox& tools);

/// A TORCH_CUDA_ARCH_LIST for a build that sets none. It has an old architecture, no older than `floor`, with
/// PTX for any later GPU. A driver that is older than nvcc refuses that PTX, so it also has the code for each
/// of `gpus`, as far as both `nvcc` and torch's `cuda` are versions that know it.
std::string default_architectures(const std::string& floor, const Strings& gpus, const std::string& nvcc,
                                  const std::string& cuda);

}  // namespace matrix
