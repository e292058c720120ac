#pragma once

#include <optional>

#include "commands/check/check.hpp"
#include "commands/session.hpp"

namespace matrix {

/// An extension or a torch as it is given: a wheel, or else a library or a folder on this machine.
struct Side {
  std::string name;
  std::optional<Package> wheel;
  fs::path path;
  std::string runtime;  ///< The folder whose libraries stand in for the host's beside a torch.
  std::vector<Entry> holds;
  Indexes indexes;  ///< Where an extension's dependencies are looked for, before the default index.
  std::optional<NoVerdict> obstacle;
  const Row* row = nullptr;  ///< Where a matrix gives it, one of these says what else holds for it.
  const Column* column = nullptr;
};

/// What `check` is to answer: both sides, found but not yet read, and a cell for each pair.
struct Pairing {
  struct Pair {
    std::size_t extension = 0;
    std::size_t torch = 0;
    std::size_t cell = 0;
  };

  Run run;
  std::vector<Side> extensions;
  std::vector<Side> torches;
  std::vector<Pair> pairs;  ///< Cells that are in none have their state already.
};

/// Every extension against every torch. Throws BadInput for a path that is not there.
Pairing pair_arguments(Session& session, const CheckOptions& options);
/// The cells of a grid, which must outlive the pairing. Rows that have to be built first stay `unknown`.
Pairing pair_grid(Session& session, const Grid& grid);
Run check_pairs(Session& session, Pairing pairing);

}  // namespace matrix
