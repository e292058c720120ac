#pragma once

#include <optional>

#include "engine/ids.hpp"
#include "model/matrix_file.hpp"
#include "model/run.hpp"

namespace matrix {

inline constexpr std::size_t cell_limit = 100'000;
/// Throws the BadInput for a matrix with more than `cell_limit` cells.
[[noreturn]] void refuse_size(const MatrixFile& matrix);

using RowId = Id<Row>;
using ColumnId = Id<Column>;

/// A planned cell: a row (an extension) and a column (a torch) on the same Python.
struct Slot {
  RowId row;
  ColumnId column;
  std::optional<ColumnId> builder;    ///< The column that builds the row. Empty for a published row.
  std::optional<NoVerdict> obstacle;  ///< Why the cell will not run, if that is known already.
  std::optional<ColumnId> baseline;   ///< The column that the cell's benchmarks are compared with.
};

/// The planned cells of a matrix. It holds every column, but only rows that have a cell or that another row
/// depends on.
struct Grid {
  Table<Column> columns;
  Table<Row> rows;
  std::vector<Slot> slots;
  Strings warnings;  ///< A warning for each pattern that matches nothing.
  /// For a row on a column, all the rows that it depends on. They are installed beside it, in a cell or in
  /// its build.
  std::map<std::pair<RowId, ColumnId>, std::vector<Slot>> dependencies;

  /// The slot as a cell that has not run.
  Cell cell(const Slot& slot) const;
  /// What the slot's benchmarks are compared with, if anything: the same binary on the baseline column, or,
  /// for a row that each column builds for itself, that column's build. It need not be one of `slots`.
  std::optional<Slot> baseline(const Slot& slot) const;
};

/// Pairs rows with columns: gives each source its builds, applies `exclude`, and keeps the cells that match
/// `only` (all, if it is empty). Throws BadInput for a name used twice, an unknown `build-with` column, an
/// `id` that names several sources, a `depends-on` that is ambiguous or circular, or more than `cell_limit`
/// cells.
Grid lay_out(const MatrixFile& matrix, std::vector<Column> columns, const std::vector<Row>& sources,
             const Strings& only);

}  // namespace matrix
