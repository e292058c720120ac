#pragma once

#include "model/torch_comparison.hpp"

namespace matrix {

/// The answer of a comparison whose lists are complete, in a sentence for each later build.
std::string summary_of(const TorchComparison& comparison);

}  // namespace matrix
