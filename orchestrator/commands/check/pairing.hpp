#pragma once

#include "engine/grid.hpp"
#include "services/resolve/pythons.hpp"
#include "services/scan/subject.hpp"

namespace matrix {

/// What `check` is to answer: both sides, found but not yet read, and a cell for each pair.
struct Pairing {
  struct Pair {
    std::size_t extension = 0;
    std::size_t torch = 0;
    std::size_t cell = 0;
  };

  std::vector<Side> extensions;
  std::vector<Side> torches;
  std::vector<Pair> pairs;  ///< Cells that are in none have their state already.
  Run run;
};

/// The steps that turn names into files.
struct Finders {
  const Toolbox& tools;
  Resolver& resolver;
  Pythons& pythons;
};

/// Every extension against every torch. Each is a path, the URL of a wheel or a requirement, and a torch may
/// be just a version. `python` is what requirements are resolved for; if it is empty, the given wheels
/// decide, or else the python3 on PATH. Throws BadInput for a path that is not there.
Pairing pair_arguments(const Finders& finders, Run empty, const Strings& extensions, const Strings& torches,
                       std::string python);

/// The cells of a matrix, which `run` has already, one for each slot. Rows that have to be built first stay
/// `unknown`.
Pairing pair_grid(const Finders& finders, Run run, const Grid& grid);

}  // namespace matrix
