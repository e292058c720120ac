#pragma once

#include "abi/package_facts.hpp"
#include "services/install/artifact.hpp"
#include "services/install/column.hpp"
#include "services/install/link_tree.hpp"

namespace matrix {

/// Where a clone's files come from, and whether they are linked or copied.
struct CloneSource {
  fs::path prefix;  ///< The column's environment, or a copy of it.
  /// How the column's files get into the clone.
  Sharing column = Sharing::link;
  /// How the packages that are installed on top get into the clone.
  Sharing additions = Sharing::link;
  /// The folders of the column's editable packages.
  Strings editable;
  /// Whether the clone gets copies of those folders, or uses the user's own.
  bool copies_editable = false;
  /// Whether the clone gets an interpreter and a standard library of its own, in place of those of the cache.
  bool copies_interpreter = false;
};

/// A new virtual environment with the files of a column (an installed torch). Each build and each cell (a
/// test of one extension on one torch) runs in a clone.
class Clone {
 public:
  /// Only computes the clone's paths under the folder `home`. `create` writes the files.
  Clone(const ReadyColumn& column, Entry home, CloneSource origin);

  /// The extensions to install.
  using Rows = std::vector<const Artifact*>;

  /// Makes the environment, and installs `additions` and `rows`. Throws InfrastructureError if they change
  /// the column's torch. A top-level package that a row ships replaces the column's package of that name
  /// entirely. With `is_cell`, torch's headers are one symbolic link, since a cell compiles nothing.
  void create(const Toolbox& tools, Wheels& wheels, Packages additions, const Indexes& indexes,
              const Rows& rows, const fs::path& log, bool is_cell = false) const;

  const fs::path& prefix() const { return prefix_; }
  const Entry& home() const { return home_; }
  const CloneSource& origin() const { return origin_; }
  fs::path python() const { return prefix_ / "bin/python"; }
  /// The folder that has the interpreter and its standard library.
  fs::path base_prefix() const {
    return origin_.copies_interpreter ? home_.path / "python" : fs::path(column_.python.base_prefix);
  }
  /// The folder under which copies of editable packages lie, each at its own absolute path.
  fs::path editable_copies() const { return home_.path / "editable"; }
  /// The variables of `base`, changed as activating the environment would change them.
  StringMap activated(StringMap base) const;
  /// Where one of the column's files lies in this clone.
  std::string locate(const std::string& path) const;
  /// The facts of the clone's Python and torch, with the clone's paths.
  PackageSet set() const;
  /// The metadata, top-level paths and binaries of a row that is installed in this clone.
  PackageFacts facts_of(const Artifact& row) const;

 private:
  void link_column(const Toolbox& tools, const Strings& left_out, const fs::path& log) const;
  /// Fills `base_prefix`, and makes the environment start the interpreter there.
  void copy_interpreter() const;

  /// Links the row's files into the clone or, for a wheel, adds the row to `additions`.
  void add_row(const Artifact& row, Packages& additions) const;
  void install(Wheels& wheels, const Packages& packages, const Indexes& indexes, const fs::path& log) const;

  const ReadyColumn& column_;
  Entry home_;
  CloneSource origin_;
  fs::path origin_site_;
  fs::path prefix_;
  fs::path site_;
};

}  // namespace matrix
