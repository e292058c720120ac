#pragma once

#include "model/cover.hpp"

namespace matrix {

/// The search for one cover stops trying to prove it minimal after this many steps.
inline constexpr std::size_t cover_step_limit = 100'000;

struct SetCover {
  std::vector<std::size_t> chosen;  ///< The indexes of the chosen sets, ascending.
  bool exact = true;  ///< False if the step limit was reached: the sets cover, but fewer might do.
};

/// Finds the fewest of `sets` that together hold every item that any set holds. Items are small numbers.
SetCover fewest_sets(const std::vector<std::vector<std::size_t>>& sets,
                     std::size_t step_limit = cover_step_limit);

/// Finds the fewest builds that together pass on every torch on which any build passes. There is one Cover
/// for each extension and Python that has two rows, two columns and a pass. In a static check, a build
/// that links with no likely fault counts as passing. Excluded cells do not count, and
/// the order of the run's cells does not matter.
std::vector<Cover> find_covers(const Run& run);

}  // namespace matrix
