#pragma once

// Functions that resolve and download the rows (extensions) that are not built from source.

#include "services/install/artifact.hpp"
#include "services/install/wheels.hpp"
#include "services/pythons/pythons.hpp"
#include "services/resolve/resolver.hpp"

namespace matrix {

/// A published package or a local wheel, resolved to an exact file.
struct PinnedRow {
  Package package;
  /// The indexes on which the package was found.
  Indexes indexes;
  /// For a conda package, the package and all that it needs except torch; otherwise empty.
  Packages environment;
};

/// The sets of indexes on which a published row is looked for, in order.
std::vector<Indexes> places_of(const Resolver& resolver, const Row& row);
/// Resolves a row to one package. Throws InfrastructureError if that fails.
PinnedRow pin_row(Resolver& resolver, Pythons& pythons, const Row& row);
/// Downloads a resolved row unless the cache has it. Throws InfrastructureError if that fails.
Artifact fetch_row(const Toolbox& tools, Wheels& wheels, const Row& row, const PinnedRow& pinned,
                   const fs::path& log);

/// The hash and the metadata of a row's wheel that an earlier run downloaded. They serve only to look results
/// up.
std::optional<Artifact> recall_row(const Toolbox& tools, const PinnedRow& pinned);

}  // namespace matrix
