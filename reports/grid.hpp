#pragma once

#include "model/run.hpp"

namespace matrix {

/// One torch on one Python.
struct GridColumn {
  std::string torch;
  std::string version;  ///< The heading that it shares with the other builds of its version.
  std::string build;    ///< What tells it from those: a variant, its own name, or "default".
  std::string python;
};

struct PlacedCell {
  std::size_t column = 0;
  const Cell* cell = nullptr;
};

struct GridRow {
  RowInfo info;
  std::vector<PlacedCell> cells;  ///< From left to right, with gaps where the row has none.
};

/// A run's cells in the order that every report shows them. Columns rise by version, build and Python. Rows
/// keep together by extension and by the torch that built them. It points into the run.
struct Table {
  std::vector<GridColumn> columns;
  std::vector<GridRow> rows;
  std::vector<const Cell*> cells;  ///< Row by row.
  bool several_builds = false;     ///< Whether versions alone do not name the torches.
  bool several_pythons = false;
};

Table arrange(const Run& run);

/// Neighbouring columns, and the rows that have a cell in them.
struct Band {
  std::size_t first = 0;
  std::size_t end = 0;
  std::map<std::size_t, std::vector<PlacedCell>> rows;  ///< By their place in the grid.
};

/// The grid cut into bands whose columns' `widths` add up to `room` at most, or that have one column.
std::vector<Band> cut_into_bands(const Table& grid, const std::vector<std::size_t>& widths, std::size_t room);

}  // namespace matrix
