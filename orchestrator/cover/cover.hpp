#pragma once

#include "model/cover.hpp"

namespace matrix {

/// The search for one cover gives up proving after this many steps.
inline constexpr std::size_t cover_step_limit = 100'000;

struct SetCover {
  std::vector<std::size_t> chosen;  ///< Ascending.
  bool exact = true;                ///< False if the limit came first: they cover, but fewer might.
};

/// The fewest of `sets` that between them hold every item that any of them holds. Items are small numbers.
SetCover fewest_sets(const std::vector<std::vector<std::size_t>>& sets,
                     std::size_t step_limit = cover_step_limit);

/// A cover for each extension and Python with something to choose: two rows, two columns and a pass. Excluded
/// cells do not count. The order of the run's cells does not matter.
std::vector<Cover> find_covers(const Run& run);

}  // namespace matrix
