#pragma once

#include "torchdb/chain.hpp"

namespace matrix {

/// A record for people to read, and to compare with another.
TorchDetails details_of(const TorchRecord& record);

}  // namespace matrix
