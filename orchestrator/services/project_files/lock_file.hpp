#pragma once

#include <memory>

#include "model/machine.hpp"
#include "services/project_files/requirements_file.hpp"

namespace matrix {

/// A project's pylock.toml or uv.lock. Every fault is a BadInput with the file and the line.
class LockFile {
 public:
  /// Whether a file is named as a lock is, and not as a list of requirements.
  static bool is_lock(const fs::path& file);
  explicit LockFile(const fs::path& file);

  /// `preferred`, if the lock allows it and has a torch for it; otherwise the newest Python for which it
  /// does.
  std::string python(const std::string& preferred, const Machine& machine) const;
  /// What an installer would take from it there, with these extras or groups beside the default ones.
  ResolvedSet select(const Machine& machine, const std::string& python, const Strings& extras) const;
  /// The platforms of its torch wheels, one for each wheel that has one.
  std::vector<PlatformName> platforms() const;

 private:
  struct Document;
  std::shared_ptr<const Document> document_;
};

}  // namespace matrix
