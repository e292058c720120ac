#pragma once

#include "model/event.hpp"
#include "model/matrix_file.hpp"
#include "services/mirrors/mirrors.hpp"
#include "services/pythons/pythons.hpp"
#include "services/resolve/resolver.hpp"

namespace matrix {

/// The services that look up what an entry of a matrix file stands for: versions, interpreters and commits.
struct Lookups {
  Resolver& resolver;
  Pythons& pythons;
  Mirrors& mirrors;
};

/// The two axes of a matrix: its torches, and its extensions before each has been expanded into its builds.
struct Axes {
  std::vector<Column> columns;
  std::vector<Row> sources;
};

/// Turns a matrix file's entries into named columns and rows, looking up version ranges, nightlies and
/// existing installations. An entry that cannot be looked up is kept, with the reason as its obstacle.
Axes expand_axes(const MatrixFile& matrix, const Lookups& lookups, const Listener& listener);

/// The columns of one entry, oldest first.
std::vector<Column> columns_of(const ColumnEntry& entry, const Lookups& lookups);

}  // namespace matrix
