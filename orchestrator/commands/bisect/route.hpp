#pragma once

#include <optional>

#include "commands/bisect/bisect.hpp"
#include "engine/grid.hpp"
#include "services/axes/axes.hpp"

namespace matrix {

/// One cell that a bisection may try.
struct Stop {
  std::string name;     ///< The column's, or the commit's full id.
  std::string subject;  ///< A commit's first line.
  Row source;
  std::optional<Column> column;   ///< Empty for the nightly of the day before the commit.
  std::optional<Column> builder;  ///< Empty where `column` builds, or nothing does.
  bool built_night_before = false;
  std::vector<Column> baselines;  ///< The columns that the row's `baseline` matches.
  std::vector<Row> dependencies;  ///< The sources of all that it depends on.
};

/// The stops from the good end to the bad one: at least two.
struct Route {
  std::vector<Stop> stops;
  Strings notes;  ///< What was decided for the user, a line each.
};

/// Throws BadInput for a question that names no one row, column or range, and InfrastructureError where the
/// index or the repository does not answer.
Route find_route(const MatrixFile& matrix, const BisectOptions& question, const Lookups& lookups,
                 const Listener& listener);

/// The stop as a grid of one cell.
Grid grid_of(const MatrixFile& matrix, const Stop& stop, const Lookups& lookups);

}  // namespace matrix
