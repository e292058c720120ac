#pragma once

#include <memory>

#include "model/machine.hpp"
#include "services/project_files/requirements_file.hpp"

namespace matrix {

/// A project's pylock.toml or uv.lock. Every fault is a BadInput with the file and the line.
class LockFile {
 public:
  /// Whether the file's name is that of a lock, and not of a requirements file.
  static bool is_lock(const fs::path& file);
  explicit LockFile(const fs::path& file);

  /// The Python version to use: `preferred` if the lock allows that version and has a torch for it, and
  /// otherwise the newest version that qualifies.
  std::string python(const std::string& preferred, const Machine& machine) const;
  /// The wheels that an installer would take from the lock on this machine and Python, with these extras or
  /// groups added to the default ones.
  ResolvedSet select(const Machine& machine, const std::string& python, const Strings& extras) const;
  /// The platform of each torch wheel in the lock that names a platform.
  std::vector<PlatformName> platforms() const;

 private:
  struct Document;
  std::shared_ptr<const Document> document_;
};

}  // namespace matrix
