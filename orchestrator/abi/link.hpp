#pragma once

#include "abi/library.hpp"
#include "model/evidence.hpp"

namespace matrix {

/// What a simulated load needs to know besides the evidence.
struct LinkSettings {
  Strings library_path;  ///< LD_LIBRARY_PATH
  /// Whether torch's own needs count as met where nothing has them, since installing it would bring them.
  bool assume_torch_needs = false;
  Strings assumed;  ///< Further libraries that count as present.
};

struct LinkResult {
  Linkage linkage;
  /// The paths of torch's unread libraries that might change the answer.
  Strings unread;
  /// The symbols that the row takes, or wants, from torch; listed only where some are missing.
  std::vector<const Import*> torch_imports;
};

/// Loads each of `evidence.binaries`, on paper, into a Python that has imported `evidence.torch`. Without
/// `evidence.python.executable`, Python's own symbols are taken on trust.
LinkResult link_row(const Evidence& evidence, LibrarySource& source, const LinkSettings& settings);

}  // namespace matrix
