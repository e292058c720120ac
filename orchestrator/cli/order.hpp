#pragma once

#include "cli/session.hpp"

namespace matrix {

/// Which cells of which matrix are wanted, and from which answers: what `run`, `plan` and `prepare` share.
struct Order : Places {
  std::string file;
  Strings only;
  std::string lock;
  bool fresh = false;
  bool refresh = false;

  /// The file, --only, --lock, --fresh and --refresh, then `own`, then the options of Places.
  std::vector<Option> matrix_options(std::vector<Option> own);
  /// Reads the matrix and the lock.
  std::unique_ptr<Session> open() const;
};

}  // namespace matrix
