#pragma once

#include "model/matrix_file.hpp"
#include "services/install/wheels.hpp"
#include "services/mirrors/mirrors.hpp"
#include "services/pythons/pythons.hpp"
#include "services/resolve/resolver.hpp"
#include "system/git/working_tree.hpp"
#include "text/embedded.hpp"

namespace matrix {

/// recipes/canary/*
const EmbeddedFiles& canary_files();

/// A row's source, fixed.
struct PinnedSource {
  std::string commit;  ///< The full id; for a working tree, that of its HEAD, if it has one.
  std::string
      identity;  ///< The commit, which fixes its submodules too, its tags, and a working tree's files.
  git::WorkingTree tree;
  std::map<std::string, git::History> histories;  ///< Of "." and of a working tree's submodules.
  LocalWheel sdist;
  std::string files_hash;    ///< Of the files of a working tree.
  bool uncommitted = false;  ///< Tracked files of a working tree differ from its commit.
};

/// Pins and copies out the sources of rows: commits, working trees, source packages, and the source that
/// ships in this program.
class SourceTrees {
 public:
  /// The paths in `left_out`, such as the cache's own, are no part of any working tree, and neither is this
  /// program's output. Those that git tracks are copied as they were committed.
  SourceTrees(const Toolbox& tools, Mirrors& mirrors, Resolver& resolver, Pythons& pythons,
              std::vector<fs::path> left_out);

  const PinnedSource& pin(const Row& row);
  /// Writes a copy that a build may change at will.
  void copy_out(const Row& row, const fs::path& folder);

 private:
  PinnedSource pin_sdist(const Row& row);
  PinnedSource pin_tree(const fs::path& folder) const;

  const Toolbox& tools_;
  Mirrors& mirrors_;
  Resolver& resolver_;
  Pythons& pythons_;
  Wheels files_{tools_, resolver_};
  std::vector<fs::path> left_out_;
  Memo<std::pair<std::string, std::string>, PinnedSource> pinned_;
};

}  // namespace matrix
