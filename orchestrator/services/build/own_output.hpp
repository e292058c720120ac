#pragma once

#include <set>

#include "system/cache/cache.hpp"

namespace matrix {

/// Recognises this program's own log files in a working tree, so that they do not count as source files.
class OwnOutput {
 public:
  /// Finds the files of `tree` that this process's output goes to, directly or through a pipeline, and notes
  /// them in the cache for later runs.
  OwnOutput(const Cache& cache, fs::path tree);

  /// Whether this process's output goes to `file` now.
  bool goes_to(const fs::path& file) const { return files_.contains(file); }
  /// Whether an earlier run's output went to `file`, or the file is named like a log and lies at the top of
  /// the tree or in its `log` or `logs` folder.
  bool is_log(const fs::path& file) const;

 private:
  const Cache& cache_;
  fs::path tree_;
  std::set<fs::path> files_;
};

}  // namespace matrix
