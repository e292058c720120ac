#pragma once

#include <functional>
#include <memory>
#include <set>

#include "abi/library.hpp"
#include "engine/memo.hpp"

namespace matrix {

/// The files of a system, which may be a folder or the layers of an archive. Every path is absolute from the
/// tree's own root, and no link leads out of the tree. Safe for many threads.
class FileTree {
 public:
  enum class Kind { absent, file, folder, link };
  /// What lies at a path.
  struct Status {
    Kind kind = Kind::absent;
    std::uint64_t size = 0;
    std::string target;  ///< What a link leads to.
  };

  virtual ~FileTree() = default;

  /// The path with all its links followed. Empty if it leads to nothing.
  std::string resolve(const std::string& path) const;
  /// What the path leads to, which is never a link.
  Status status(const std::string& path) const;
  bool is_file(const std::string& path) const { return status(path).kind == Kind::file; }
  bool is_folder(const std::string& path) const { return status(path).kind == Kind::folder; }
  /// The names in a folder, sorted. None if there is no such folder.
  Strings list(const std::string& folder) const;
  /// Calls `visit` for all that lies under a folder, with paths that start as `folder` does. A link is
  /// visited and not followed. A folder is entered only if `visit` returns true for it.
  void walk(const std::string& folder,
            const std::function<bool(const std::string&, const Status&)>& visit) const;
  /// Whether any folder has a library of this file name.
  bool has_library_named(const std::string& name) const;

  /// The text of a file. Empty if there is no such file, or if the tree has not kept its bytes.
  std::string text(const std::string& path) const;
  /// The library at `path`; null if there is no such file. It lives as long as the tree. Throws BadBinary.
  const Library* library(const std::string& path) const;
  /// Works as `library`, but may leave out the exports and keeps nothing in memory.
  Library imports_of(const std::string& path) const;

 protected:
  // These take a path whose folders are no links.
  virtual Status look_at(const std::string& path) const = 0;
  virtual Strings names_in(const std::string& folder) const = 0;
  virtual std::string read_text(const std::string& path) const = 0;
  virtual Library read_library(const std::string& path, ReadDepth depth) const = 0;

 private:
  mutable Memo<std::string, Library> libraries_;
  mutable Memo<int, std::set<std::string>> library_names_;
};

/// The tree whose root is a folder of this machine.
std::shared_ptr<const FileTree> tree_of_folder(const fs::path& root);

/// How much of the library with this file name is read. torch's own libraries need no fingerprint.
ReadDepth depth_for(const std::string& name);
/// The folder that holds `path`; empty for a path directly under the root.
std::string folder_of(const std::string& path);

}  // namespace matrix
