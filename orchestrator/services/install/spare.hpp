#pragma once

#include <functional>

#include "services/install/column.hpp"

namespace matrix {

/// A copy of a column for clones to be linked to, which notices when anyone writes to it.
class Spare {
 public:
  Spare(const Cache& cache, const ReadyColumn& column);

  fs::path prefix() const { return entry_.path / "env"; }
  /// Calls `relink`, which makes or removes links to its files. False if they have been written to: it is
  /// then made again once all who use it have ended, and they find the same.
  bool while_untouched(const std::function<void()>& relink) const;

 private:
  Entry entry_;
};

}  // namespace matrix
