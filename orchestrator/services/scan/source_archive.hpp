#pragma once

#include "model/package.hpp"
#include "packages/metadata.hpp"
#include "system/cache/cache.hpp"
#include "system/fetch/transfer.hpp"

namespace matrix {

/// Whether a file's name is that of a source package.
bool is_source_archive(const std::string& name);

/// The parts of a source package that are read, as the cache keeps them.
struct SourceArchive {
  /// Downloads the package, whose URL must have its login, unless the cache has it. Throws BadBinary for an
  /// archive that cannot be read, and InfrastructureError for one that cannot be fetched.
  SourceArchive(const Package& source, const Cache& cache, const Network& network);

  /// The text of PKG-INFO, setup.py, pyproject.toml, CMakeLists.txt, requires.txt or SOURCES.txt; empty if
  /// the package has none. "suffixes" lists the suffixes of all files, "paths" the files in `tree`, and
  /// "native" names a file that includes torch's headers.
  std::string text(const char* name) const;
  /// The folder that has the package's Python files and its top_level.txt.
  fs::path tree() const { return kept.path / "tree"; }
  /// What PKG-INFO says, with the requirements of requires.txt if it lists none.
  Metadata metadata() const;

  Entry kept;
};

}  // namespace matrix
