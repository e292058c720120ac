#pragma once

#include "services/install/artifact.hpp"
#include "services/install/wheels.hpp"
#include "services/pythons/pythons.hpp"
#include "services/resolve/resolver.hpp"

namespace matrix {

/// A published or local row whose files are decided.
struct PinnedRow {
  Package package;
  Indexes indexes;
  Packages environment;  ///< For a conda package: it and all that it needs but torch.
};

/// Where a row that is not built is looked for.
std::vector<Indexes> places_of(const Resolver& resolver, const Row& row);
/// These throw InfrastructureError.
PinnedRow pin_row(Resolver& resolver, Pythons& pythons, const Row& row);
Artifact fetch_row(const Toolbox& tools, Wheels& wheels, const Row& row, const PinnedRow& pinned,
                   const fs::path& log);

}  // namespace matrix
