#pragma once

#include "system/files/files.hpp"

namespace matrix {

/// Counts the files of a folder that is being filled, so that a later loss of some can be noticed.
class Census {
 public:
  explicit Census(const fs::path& folder);
  /// Records the count. False if the folder was deleted since this was made.
  bool close() const;
  /// Whether the folder has at least as many files as were counted. Python's bytecode may come and go.
  static bool holds(const fs::path& folder);

 private:
  fs::path folder_;
};

}  // namespace matrix
