#pragma once

#include "engine/grid.hpp"
#include "services/execute/workshop.hpp"

namespace matrix {

/// A published or local row whose files are decided.
struct PinnedRow {
  Package package;
  Indexes indexes;
  Packages environment;  ///< For a conda package: it and all that it needs but torch.
};

/// The columns and rows of one grid, each made once, when it is first asked for. Whoever asks for one that
/// could not be made gets its InfrastructureError.
class Supplies {
 public:
  Supplies(Workshop& workshop, const MatrixFile& matrix, const Grid& grid, fs::path logs);

  Workshop& workshop() const { return workshop_; }
  const Grid& grid() const { return grid_; }

  const PinnedColumn& pinned_column(std::size_t column);
  const ReadyColumn& column(std::size_t column);

  /// For rows that are not built.
  const PinnedRow& pinned_row(std::size_t row);
  /// For rows that are. It needs the building column installed.
  const PinnedBuild& pinned_build(const Slot& slot);
  /// The conda packages that `pinned_build` would install for the row's toolchain.
  Packages missing_toolchain(const Slot& slot);
  /// Whether the slot's row is at hand, with nothing to download or build.
  bool has_artifact(const Slot& slot);
  const Artifact& artifact(const Slot& slot, int cores = 1);

  fs::path column_log(std::size_t column) const;
  fs::path row_log(std::size_t row) const;
  fs::path cell_log(const std::string& id) const;

  /// Fills in the run's rows and columns, with what has been learnt of them so far.
  void describe(RunInfo& info);
  /// The same for a list that has other shards' rows and columns too, which it leaves as they are.
  void update(RunInfo& info);

 private:
  Artifact fetch(std::size_t row);

  Workshop& workshop_;
  const MatrixFile& matrix_;
  const Grid& grid_;
  fs::path logs_;
  Memo<std::size_t, PinnedColumn> pinned_columns_;
  Memo<std::size_t, ReadyColumn> columns_;
  Memo<std::size_t, PinnedRow> pinned_rows_;
  Memo<Slot::Binary, PinnedBuild> builds_;
  Memo<Slot::Binary, Artifact> artifacts_;
};

}  // namespace matrix
