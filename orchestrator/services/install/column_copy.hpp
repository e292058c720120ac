#pragma once

#include <functional>

#include "services/install/clone.hpp"
#include "services/tools/inputs.hpp"

namespace matrix {

/// A cached copy of a column's environment (an installed torch) that detects writes to its files. Where
/// copy-on-write mounts are not available, clones are hard-linked to this copy, so the original stays safe.
///
/// For traced work, the copy has only empty, sparse placeholders of the column's large files. A clone gets
/// links to the column's own, once its packages are installed, and the tracer stops the work before it
/// changes one.
class ColumnCopy {
 public:
  ColumnCopy(const Toolbox& tools, const ReadyColumn& column, bool is_traced);
  static Key key_of(const ReadyColumn& column, bool is_traced);

  fs::path prefix() const { return entry_.path / "env"; }
  /// Calls `relink`, which makes or removes hard links to the copy's files. Returns false if the files have
  /// been written to. Every other user of the copy then gets false too, and the copy is made again once they
  /// have all ended.
  bool while_untouched(const std::function<void()>& relink) const;
  /// Replaces the placeholders that the clone still has by links to the column's files.
  void link_large_files(const Clone& clone) const;
  /// Makes the tracer stop the work before it changes one of the column's large files.
  void protect_large_files(FileTrace& trace) const;

 private:
  /// Drops the column and throws InfrastructureError if a large file has changed where no tracer could see
  /// it.
  void require_large_files_unchanged() const;

  const Toolbox& tools_;
  const ReadyColumn& column_;
  Entry entry_;
  Strings large_;  ///< The absolute paths of the column's files that have placeholders.
};

}  // namespace matrix
