#pragma once

#include "commands/bisect/bisect_plan.hpp"

namespace matrix {

/// The columns from `--good` to `--bad`, on the Python of `row`. Between two dates or nightlies they are the
/// index's nightlies, and between two versions its releases, with the settings of the matrix's most similar
/// entry. Between any other two of the matrix's `own` columns, they are the columns listed between those two.
/// What is decided for the user is appended to `notes`.
std::vector<Column> torches_between(const MatrixFile& matrix, const std::vector<Column>& own,
                                    const BisectOptions& question, const Row& row, const Lookups& lookups,
                                    Strings& notes);

/// The nightly of this name from the index, where the matrix follows the newest nightlies and has moved past
/// it. Empty if the name is no nightly's, or the matrix has no such entry.
std::optional<Column> past_nightly(const MatrixFile& matrix, const std::string& name,
                                   const std::string& python, const Lookups& lookups);

}  // namespace matrix
