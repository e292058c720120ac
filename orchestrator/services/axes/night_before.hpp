#pragma once

#include "services/axes/axes.hpp"

namespace matrix {

/// The entry whose settings are used for nightlies that the matrix does not name itself. That is the entry
/// with `nightly: night-before`, or else the first entry of nightlies, or else a new entry for the CPU
/// builds.
ColumnEntry nightly_pattern(const MatrixFile& matrix);

/// For each variant of `pattern`, the newest nightly up to the day before the row's commit, in UTC. If the
/// nightly cannot be looked up, its column has the reason as its obstacle.
std::vector<Column> nights_before(const Row& row, ColumnEntry pattern, const Lookups& lookups);

}  // namespace matrix
