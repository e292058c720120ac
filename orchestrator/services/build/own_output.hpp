#pragma once

#include <set>

#include "system/cache/cache.hpp"

namespace matrix {

/// Tells the logs of this program from the sources of a working tree.
class OwnOutput {
 public:
  /// Finds the files of `tree` that this process's output goes to, directly or through a pipeline, and notes
  /// them in the cache for later runs.
  OwnOutput(const Cache& cache, fs::path tree);

  /// Whether output goes to this file now.
  bool goes_to(const fs::path& file) const { return files_.contains(file); }
  /// Whether it did once, or the file is named as a log and lies at the top of the tree or in its `logs`.
  bool is_log(const fs::path& file) const;

 private:
  const Cache& cache_;
  fs::path tree_;
  std::set<fs::path> files_;
};

}  // namespace matrix
