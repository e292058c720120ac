#pragma once

#include "system/files/files.hpp"

namespace matrix {

/// A lock on a file, between processes and between threads. It goes with its owner, or when the process dies.
class FileLock {
 public:
  enum class Mode { shared, exclusive };

  /// Makes the file if need be, and takes no lock yet.
  explicit FileLock(const fs::path& path);
  /// The same, then waits for the lock. Throws Interrupted.
  FileLock(const fs::path& path, Mode mode);

  bool try_lock(Mode mode);
  /// Whether `path` still names the file that this locks.
  bool is_on(const fs::path& path) const;

 private:
  Descriptor file_;
};

}  // namespace matrix
