#pragma once

#include "model/event.hpp"
#include "model/matrix_file.hpp"
#include "services/mirrors/mirrors.hpp"
#include "services/pythons/pythons.hpp"
#include "services/resolve/resolver.hpp"

namespace matrix {

/// The steps that know what an entry stands for.
struct Lookups {
  Resolver& resolver;
  Pythons& pythons;
  Mirrors& mirrors;
};

/// A plan's columns, and its rows before each has been given its builds.
struct Axes {
  std::vector<Column> columns;
  std::vector<Row> sources;
};

/// Turns a plan's entries into named columns and rows, looking up ranges, nights and existing installations.
/// What cannot be looked up stays, with its obstacle.
Axes expand_axes(const MatrixFile& matrix, const Lookups& lookups, const Listener& listener);

/// The columns of one entry, oldest first.
std::vector<Column> columns_of(const ColumnEntry& entry, const Lookups& lookups);

}  // namespace matrix
