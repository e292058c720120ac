#pragma once

#include "model/recipe.hpp"
#include "services/tools/toolbox.hpp"

namespace matrix {

/// The compute capabilities of this machine's NVIDIA GPUs, such as "8.6", each once. The list is empty if
/// `nvidia-smi` is missing or gives no answer.
Strings present_architectures(const Toolbox& tools);

/// A TORCH_CUDA_ARCH_LIST for a build that sets none. The list has each architecture of `gpus` that both the
/// `nvcc` version and torch's `cuda` version support, since a driver that is older than nvcc refuses its PTX.
/// It starts with an old architecture, with PTX for any later GPU, where there is no GPU or the recipe speaks
/// of its kernels. Any other project may have kernels that only this machine's GPUs can run.
std::string default_architectures(const Build& build, const Strings& gpus, const std::string& nvcc,
                                  const std::string& cuda);

}  // namespace matrix
