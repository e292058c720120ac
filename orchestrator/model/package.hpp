#pragma once

#include <map>

#include "packages/url.hpp"
#include "text/text.hpp"

namespace matrix {

/// One package file on an index, in a conda channel or on this machine.
struct Package {
  std::string name;
  std::string version;
  Url url;
  std::string sha256;  ///< Empty where the index gives none.
  /// Without a hash, the file's size and age as the server reports them, which change with the bytes.
  std::string stamp;
  std::uint64_t size = 0;
  bool direct = false;   ///< A requirement gave the file's URL, and no index lists the file.
  Strings depends;       ///< The dependencies of a conda package.
  std::string uploaded;  ///< The day of the upload; empty if the index does not say.
};

using Packages = std::vector<Package>;

/// The package with this name, compared as pip normalizes names. Null if there is none.
const Package* find_package(const Packages& packages, const std::string& name);

/// The recorded answer to one query of an index, a channel or a git repository.
struct Pin {
  Packages packages;   ///< The files that the query resolved to.
  std::string commit;  ///< The commit that a git reference resolved to.
  Strings overruled;   ///< The requirements that gave way to those of the torch environment.
};

/// A lock file: every answer that a run used, so that the run can be repeated.
struct Lock {
  std::map<std::string, Pin> pins;  ///< The answers, by their queries.
  StringMap hashes;                 ///< The hashes, by URL, of the files whose index gives none.
};

/// What `create --dry-run --json` of micromamba, mamba and conda prints.
struct CondaAnswer {
  Packages packages;    ///< The packages, in the order in which conda links them.
  std::string message;  ///< The solver's message, such as why it found no solution.
};
CondaAnswer parse_conda_answer(std::string_view json);
/// The files of an installed conda package, read from the package's record in conda-meta/.
Strings parse_conda_files(std::string_view json);

}  // namespace matrix
