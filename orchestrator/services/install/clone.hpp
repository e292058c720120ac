#pragma once

#include "abi/package_facts.hpp"
#include "services/install/artifact.hpp"
#include "services/install/column.hpp"
#include "services/install/link_tree.hpp"

namespace matrix {

/// Where a clone's files come from.
struct Origin {
  fs::path prefix;  ///< The column's environment, or a copy of it.
  Sharing column = Sharing::link;
  Sharing additions = Sharing::link;
};

/// A new virtual environment with a column's files: what a cell or a build starts from.
class Clone {
 public:
  Clone(const ReadyColumn& column, Entry home, Origin origin);

  using Rows = std::vector<const Artifact*>;

  /// Makes it, with `additions` and `rows` installed. They must leave the column's torch as it is. A
  /// top-level package that a row ships replaces the column's whole. For a cell, which compiles nothing,
  /// torch's headers are one link.
  void create(const Toolbox& tools, Wheels& wheels, Packages additions, const Indexes& indexes,
              const Rows& rows, const fs::path& log, bool is_cell = false) const;

  const fs::path& prefix() const { return prefix_; }
  const Entry& home() const { return home_; }
  const Origin& origin() const { return origin_; }
  fs::path python() const { return prefix_ / "bin/python"; }
  /// `base`, as it is once the environment is activated.
  StringMap activated(StringMap base) const;
  /// Where one of the column's files lies in this clone.
  std::string locate(const std::string& path) const;
  /// Its Python and its torch.
  PackageSet set() const;
  /// A row as it is installed here.
  PackageFacts facts_of(const Artifact& row) const;

 private:
  void link_column(const Toolbox& tools, const Strings& left_out, const fs::path& log) const;

  /// Links its files in, or adds its wheel to `additions`.
  void add_row(const Artifact& row, Packages& additions) const;
  void install(Wheels& wheels, const Packages& packages, const Indexes& indexes, const fs::path& log) const;

  const ReadyColumn& column_;
  Entry home_;
  Origin origin_;
  fs::path origin_site_;
  fs::path prefix_;
  fs::path site_;
};

}  // namespace matrix
