#pragma once

#include <optional>

#include "commands/bisect/bisect.hpp"
#include "engine/grid.hpp"
#include "services/axes/axes.hpp"

namespace matrix {

/// One torch or commit that a bisection may try, with all that is needed to run it as a cell.
struct BisectPoint {
  std::string name;              ///< The column's name, or the commit's full id.
  std::string subject;           ///< A commit's first line.
  Row source;                    ///< The extension to try.
  std::optional<Column> column;  ///< The torch to run on; empty for the nightly of the day before the commit.
  std::optional<Column> builder;  ///< The torch to build with; empty if `column` builds, or nothing is built.
  bool built_night_before = false;  ///< Whether the nightly of the day before the commit builds.
  std::vector<Column> baselines;    ///< The columns that the row's `baseline` matches.
  std::vector<Row> dependencies;    ///< The rows that `source` depends on, directly or not.
};

/// The points to bisect, in order from the good end to the bad end. There are at least two.
struct BisectPlan {
  std::vector<BisectPoint> points;
  Strings notes;  ///< What was decided for the user, a line each.
};

/// Lists the points between `--good` and `--bad`. Throws BadInput if the options do not name exactly one row,
/// column or range, and InfrastructureError if the index or the repository does not answer.
BisectPlan plan_bisection(const MatrixFile& matrix, const BisectOptions& question, const Lookups& lookups,
                          const Listener& listener);

/// The point as a grid of one cell.
Grid grid_of(const MatrixFile& matrix, const BisectPoint& point, const Lookups& lookups);

}  // namespace matrix
