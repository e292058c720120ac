#pragma once

#include "system/files/files.hpp"

namespace matrix {

/// A lock on a file, between processes and between threads. It is released when this object is destroyed or
/// the process dies.
class FileLock {
 public:
  enum class Mode { shared, exclusive };

  /// Opens the file, creating it if need be, and takes no lock yet.
  explicit FileLock(const fs::path& path);
  /// Opens or creates the file, then waits for the lock. Throws Interrupted after a signal.
  FileLock(const fs::path& path, Mode mode);

  /// Takes the lock without waiting. Returns false if another holder is in the way.
  bool try_lock(Mode mode);
  /// Whether `path` still names the locked file. False if that file was deleted or replaced.
  bool is_on(const fs::path& path) const;

 private:
  Descriptor file_;
};

}  // namespace matrix
