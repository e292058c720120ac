#pragma once

#include "model/matrix_file.hpp"

namespace matrix {

/// A warning for each entry that follows the newest nightly, and for each variant of it, whose newest is more
/// than two days older than `today` (ISO 8601), or that has none of the nights that its others have.
Strings stale_nightlies(const MatrixFile& matrix, const std::vector<Column>& columns,
                        const std::vector<Row>& rows, std::string_view today);

}  // namespace matrix
