#pragma once

// A recipe's `variants` add build settings for some kinds of torch. These functions select and apply them.

#include "model/matrix_file.hpp"

namespace matrix {

/// The names that the keys of a recipe's `variants` are matched against. A torch with CUDA 11.3 is "cuda" and
/// "cu113" wherever it came from, and a torch without GPU support is "cpu". The column's own `variant` counts
/// too. If `with_cuda` is false, a torch with CUDA is only "cpu".
Strings variant_names(const std::string& variant, const TorchFacts& torch, bool with_cuda);

/// The build with the additions of each of its `variants` that matches one of `names`, in their order.
Build for_variant(Build build, const Strings& names);

}  // namespace matrix
