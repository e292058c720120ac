#pragma once

#include <set>

#include "history/cell_matcher.hpp"
#include "model/history.hpp"

namespace matrix {

/// Looks up what the rows and columns of one run stand for.
class RunAxes {
 public:
  /// `info` must outlive this object.
  explicit RunAxes(const RunInfo& info);

  const RunInfo& info() const { return info_; }
  bool has_column(const std::string& name) const { return columns_.contains(name); }
  /// The column of this name, or an empty one.
  const ColumnInfo& column(const std::string& name) const;
  /// The column's version with its variant, or its name if the version is not known.
  std::string torch_version(const std::string& name) const;
  /// A text that is the same for the cells of one row, Python and variant on all nightlies or on all
  /// releases, whatever their columns are called.
  std::string series_of(const PastCell& cell) const;
  DatedResult dated(const PastCell& cell) const;

 private:
  const RunInfo& info_;
  std::map<std::string, const RowInfo*> rows_;
  std::map<std::string, const ColumnInfo*> columns_;
};

/// Finds in an earlier run the cell that a cell of a later run continues.
class Predecessors {
 public:
  /// Both arguments must outlive this object.
  Predecessors(const RunAxes& now, const PastRun& past);

  const RunAxes& axes() const { return axes_; }

  /// The cell with the same id, or the same cell on an earlier nightly. Null if there is none.
  const PastCell* by_id(const std::string& id);
  /// The cell of the same series on the nearest torch that is not newer. Null if there is none.
  const PastCell* nearest(const PastCell& cell);
  /// Whether the later run has dropped the column of this earlier cell, as it does when a column is renamed
  /// or follows the newest release.
  bool is_replaced(const PastCell& earlier) const;

 private:
  const RunAxes& now_;
  const PastRun& past_;
  RunAxes axes_;
  CellMatcher matcher_;
  std::optional<std::multimap<std::string, const PastCell*>> by_series_;
};

}  // namespace matrix
