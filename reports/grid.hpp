#pragma once

#include "model/run.hpp"

namespace matrix {

/// One torch on one Python.
struct GridColumn {
  std::string torch;
  std::string version;  ///< The torch version, a heading that all builds of that version share.
  std::string build;    ///< What sets this build apart within its version: a variant, a name, or "default".
  std::string python;
};

/// A cell and the index of its column in the ReportGrid.
struct PlacedCell {
  std::size_t column = 0;
  const Cell* cell = nullptr;
};

struct GridRow {
  RowInfo info;
  std::vector<PlacedCell> cells;  ///< From left to right, with gaps where the row has none.
};

/// A run's cells in the order that a report shows them. Columns are sorted by version, build and Python. Rows
/// are grouped by extension and by the torch that built them. The table points into the run.
struct ReportGrid {
  std::vector<GridColumn> columns;
  std::vector<GridRow> rows;
  std::vector<const Cell*> cells;  ///< Row by row.
  bool several_builds = false;     ///< Whether any column's build is not "default", so builds need a heading.
  bool several_pythons = false;
};

/// Which way the versions of torch, and the releases of each extension, run in a ReportGrid.
enum class VersionOrder { oldest_first, newest_first };

/// Sorts a run's cells into a ReportGrid.
ReportGrid arrange(const Run& run, VersionOrder order = VersionOrder::oldest_first);

/// A slice of a table that is too wide to show whole: the columns from `first` to before `end`.
struct Band {
  std::size_t first = 0;
  std::size_t end = 0;
  std::map<std::size_t, std::vector<PlacedCell>> rows;  ///< The slice's cells, by row index.
};

/// Cuts the grid into bands whose columns' `widths` add up to at most `room`. A wider column gets its own
/// band.
std::vector<Band> cut_into_bands(const ReportGrid& grid, const std::vector<std::size_t>& widths,
                                 std::size_t room);

}  // namespace matrix
