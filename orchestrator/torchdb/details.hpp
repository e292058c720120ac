#pragma once

#include "torchdb/database.hpp"

namespace matrix {

/// Expands a record into a form that people can read and compare.
TorchDetails details_of(const TorchRecord& record, const std::optional<RecordedNames>& names);

}  // namespace matrix
