#pragma once

#include "commands/bisect/route.hpp"

namespace matrix {

/// The columns from the question's good end to its bad one, on the Python of `row`. Between two dates or
/// nightlies they are the index's nightlies, and between two versions its releases, with the settings of the
/// plan's likest entry. Between any other two of the plan's `own` columns, they are those that it lists
/// there.
std::vector<Column> torches_between(const MatrixFile& matrix, const std::vector<Column>& own,
                                    const BisectOptions& question, const Row& row, const Lookups& lookups,
                                    Strings& notes);

}  // namespace matrix
