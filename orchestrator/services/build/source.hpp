#pragma once

#include "model/matrix_file.hpp"
#include "services/build/linked_sources.hpp"
#include "services/install/wheels.hpp"
#include "services/mirrors/mirrors.hpp"
#include "services/pythons/pythons.hpp"
#include "services/resolve/resolver.hpp"
#include "system/git/working_tree.hpp"
#include "text/embedded.hpp"

namespace matrix {

/// The files of recipes/canary, a small extension whose source is compiled into this program.
const EmbeddedFiles& canary_files();

/// The exact source that a row (an extension) is built from.
struct PinnedSource {
  /// The full commit id. For a working tree it is that of HEAD, or empty if there is none.
  std::string commit;
  /// A cache key's input that covers the commit (and so its submodules), its tags, and a working tree's
  /// files.
  std::string identity;
  /// The files to copy, if the source is a working tree.
  git::WorkingTree tree;
  /// The git history of "." and of each submodule of a working tree, by folder.
  std::map<std::string, git::History> histories;
  /// The downloaded archive, if the source is a source package.
  LocalWheel sdist;
  /// What a working tree's links lead to outside it.
  LinkedSources linked;
  /// The hash of a working tree's files.
  std::string files_hash;
  /// True if tracked files of a working tree differ from its commit.
  bool uncommitted = false;
};

/// Pins and copies out the sources of rows: commits, working trees, source packages, and the source that
/// ships in this program.
class SourceTrees {
 public:
  /// The paths in `left_out`, such as the cache's folder, count as no part of any working tree, and neither
  /// does this program's output. If git tracks such a path, its committed version is copied.
  SourceTrees(const Toolbox& tools, Mirrors& mirrors, Resolver& resolver, Pythons& pythons,
              std::vector<fs::path> left_out);

  /// Resolves the row's source, and fetches it if need be. Later calls give the same answer.
  const PinnedSource& pin(const Row& row);
  /// Writes a copy of the row's source to `folder`, which a build may change freely. The folder
  /// `linked` beside it may be made too.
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
  Memo<Strings, PinnedSource> pinned_;
};

}  // namespace matrix
