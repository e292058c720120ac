#pragma once

#include "model/matrix_file.hpp"
#include "services/resolve/mirrors.hpp"
#include "text/embedded.hpp"

namespace matrix {

/// recipes/canary/*
const EmbeddedFiles& canary_files();

/// A row's source, fixed.
struct PinnedSource {
  std::string commit;    ///< The full id; for a working tree, that of its HEAD, if it has one.
  std::string identity;  ///< The commit, which fixes its submodules too, or the hash of the files.
  Strings files;         ///< Of a working tree.
};

/// LockRecorder and copies out the sources of rows: commits, working trees, and the source that ships in this
/// program.
class SourceTrees {
 public:
  /// The paths in `left_out`, such as the cache's own, are no part of any working tree.
  SourceTrees(const Toolbox& tools, Mirrors& mirrors, std::vector<fs::path> left_out);

  const PinnedSource& pin(const Row& row);
  /// Writes a copy that a build may change at will.
  void copy_out(const Row& row, const fs::path& folder);

 private:
  const Toolbox& tools_;
  Mirrors& mirrors_;
  std::vector<fs::path> left_out_;
  Memo<std::pair<std::string, std::string>, PinnedSource> pinned_;
};

}  // namespace matrix
