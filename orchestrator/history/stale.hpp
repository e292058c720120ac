#pragma once

#include "model/matrix_file.hpp"

namespace matrix {

/// Returns a warning for each variant of an entry that follows the newest nightly, if that variant's newest
/// nightly is more than two days older than `today` (ISO 8601), or if it has none of the nights that the
/// entry's other variants have.
Strings stale_nightlies(const MatrixFile& matrix, const std::vector<Column>& columns,
                        const std::vector<Row>& rows, std::string_view today);

}  // namespace matrix
