#pragma once

#include "services/axes/axes.hpp"

namespace matrix {

/// The entry that says what the nightlies look like which the plan does not name itself: the one with
/// `nightly: night-before`, or else its first of nightlies, or else one for the CPU builds.
ColumnEntry nightly_pattern(const MatrixFile& matrix);

/// The newest nightly up to the day before a row's commit, in UTC, for each variant of `pattern`. Where that
/// cannot be found out, the column has the obstacle.
std::vector<Column> nights_before(const Row& row, ColumnEntry pattern, const Lookups& lookups);

}  // namespace matrix
