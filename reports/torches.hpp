#pragma once

#include "model/torch_summary.hpp"

namespace matrix {

/// A line for each record, or its details where there are some.
std::string torches_report(const TorchListing& listing);

}  // namespace matrix
