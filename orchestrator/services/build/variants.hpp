#pragma once

#include "model/matrix_file.hpp"

namespace matrix {

/// The names by which a recipe's `variants` can pick a build. A torch with CUDA 11.3 is "cuda" and "cu113"
/// wherever it came from, and one for no GPU is "cpu"; the column's own `variant` counts too. Without
/// `with_cuda`, a torch with CUDA is only "cpu".
Strings variant_names(const std::string& variant, const TorchFacts& torch, bool with_cuda);

/// The build with the additions of each of its `variants` that matches one of `names`, in their order.
Build for_variant(Build build, const Strings& names);

}  // namespace matrix
