#pragma once

#include "system/cache/cache.hpp"
#include "system/git/working_tree.hpp"

namespace matrix {

/// The files and folders outside a working tree that its relative links lead to, as `python/csrc -> ../csrc`
/// does in a monorepo. They are part of the tree's source, and are copied with it.
class LinkedSources {
 public:
  LinkedSources() = default;
  /// Finds such links among the `files` of `tree`. Of a folder, what git ignores or `left_out` rejects is no
  /// source.
  LinkedSources(const Cache& cache, fs::path tree, const Strings& files, const git::ExcludeFilter& left_out);

  /// A cache key's input that changes with the linked files.
  std::string identity() const;
  /// Copies the linked files into a folder beside `copy`, a copy of the tree, and points its links at them.
  /// Throws InfrastructureError if the files have changed since they were found.
  void copy_out(const fs::path& copy) const;

 private:
  struct Link {
    std::string name;  ///< The link's path in the tree.
    fs::path target;   ///< What the link leads to in the end, relative to `top_`.
    Strings files;     ///< The source files at the target, relative to `top_`.
    std::string hash;
  };

  fs::path tree_;
  /// The nearest folder that holds the tree and all targets.
  fs::path top_;
  std::vector<Link> links_;
};

}  // namespace matrix
