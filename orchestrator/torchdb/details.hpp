#pragma once

#include "torchdb/chain.hpp"

namespace matrix {

/// Expands a record into a form that people can read and compare.
TorchDetails details_of(const TorchRecord& record);

}  // namespace matrix
