#pragma once

#include <functional>

#include "services/install/column.hpp"

namespace matrix {

/// A cached copy of a column's environment (an installed torch) that detects writes to its files. Where
/// copy-on-write mounts are not available, clones are hard-linked to this copy, so the original stays safe.
class ColumnCopy {
 public:
  ColumnCopy(const Cache& cache, const ReadyColumn& column);

  fs::path prefix() const { return entry_.path / "env"; }
  /// Calls `relink`, which makes or removes hard links to the copy's files. Returns false if the files have
  /// been written to. Every other user of the copy then gets false too, and the copy is made again once they
  /// have all ended.
  bool while_untouched(const std::function<void()>& relink) const;

 private:
  Entry entry_;
};

}  // namespace matrix
