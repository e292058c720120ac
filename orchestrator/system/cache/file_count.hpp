#pragma once

#include "system/files/files.hpp"

namespace matrix {

/// Counts the files of a folder that is being filled, so that a later loss of some can be noticed.
class FileCount {
 public:
  explicit FileCount(const fs::path& folder);
  /// Records the count once the folder is full. Returns false if the folder was deleted meanwhile.
  bool close() const;
  /// Whether the folder still has at least as many files as were recorded. Python's bytecode is not counted.
  static bool holds(const fs::path& folder);

 private:
  fs::path folder_;
};

}  // namespace matrix
