#pragma once

#include "abi/package_facts.hpp"
#include "services/install/artifact.hpp"
#include "services/install/column.hpp"

namespace matrix {

/// A new virtual environment of hard links to a column's: what a cell or a build starts from.
class Clone {
 public:
  Clone(const ReadyColumn& column, fs::path prefix);

  /// Makes it, with `additions` installed.
  void create(const Toolbox& tools, Wheels& wheels, const Packages& additions, const Indexes& indexes,
              const fs::path& log) const;
  /// Makes it with a row too. A top-level package that the row ships replaces the column's whole.
  void create(const Toolbox& tools, Wheels& wheels, Packages additions, const Indexes& indexes,
              const Artifact& row, const fs::path& log) const;

  const fs::path& prefix() const { return prefix_; }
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

  const ReadyColumn& column_;
  fs::path prefix_;
  fs::path site_;
};

}  // namespace matrix
