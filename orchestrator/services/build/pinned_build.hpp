#pragma once

#include "services/build/compilers.hpp"
#include "services/install/artifact.hpp"

namespace matrix {

/// A build of one row (an extension) against one column (a torch), with every input resolved.
struct PinnedBuild {
  Row row;
  /// The row's build settings, with what their variants add for this torch.
  Build recipe;
  Compiler compiler;
  /// The variables that the matrix file and the recipe set. `{source}` and `{out}` are not filled in yet.
  StringMap env;
  /// The values of the placeholders, except `{source}` and `{out}`.
  StringMap values;
  /// The indexes that `requirements` come from.
  Indexes indexes;
  /// The resolved build requirements.
  Packages requirements;
  /// The cache key of everything that the build is given. What else it reads is kept beside its output.
  Key key;
  /// The rows that this row depends on, which are installed for the build.
  std::vector<const Artifact*> dependencies;
  /// True if the row is built for the CPU only, though the torch has CUDA or the toolchain says `cuda:
  /// false`.
  bool without_cuda = false;
  /// The cache key for a pure wheel, which leaves out the torch and the Python. Empty if the build is not
  /// made by a wheel builder.
  std::optional<Key> pure_key;
  /// The identity of the Python that builds.
  std::string python;
};

}  // namespace matrix
