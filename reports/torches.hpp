#pragma once

#include "model/torch_summary.hpp"

namespace matrix {

/// Returns the text of `matrix torchdb`: the listing's details if it has any, and otherwise a line for each
/// torch build.
std::string torches_report(const TorchListing& listing);

}  // namespace matrix
