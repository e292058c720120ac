#pragma once

#include "model/package.hpp"
#include "packages/metadata.hpp"
#include "services/tools/toolbox.hpp"

namespace matrix {

/// What the files of a source package say. None of them was run.
struct SourcePackage {
  Metadata metadata;
  /// Whether the files say what the package requires. If not, only its build can tell.
  bool lists_requirements = false;
  Strings build_requirements;      ///< From pyproject.toml, and from `setup_requires` in setup.py.
  bool compiles = false;           ///< The package has code for a compiler, and a build that names it.
  bool has_cuda = false;           ///< Some of that code is CUDA.
  bool builds_with_torch = false;  ///< The build looks for torch, so it must see the torch that it is for.
  std::string unreadable;          ///< Why the archive cannot be read; empty if it can.

  /// Whether the build may make binaries that use torch, which only that build can show to work.
  bool may_extend_torch() const { return !unreadable.empty() || (compiles && builds_with_torch); }
};

/// Whether the file is a source package, and not a wheel.
bool is_source(const Package& package);

/// Downloads a source package, whose URL must have its login, and reads it. The files that matter are kept in
/// the cache. Throws InfrastructureError if the package cannot be fetched.
SourcePackage read_source_package(const Toolbox& tools, const Package& source);

}  // namespace matrix
