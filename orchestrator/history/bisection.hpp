#pragma once

#include <functional>

#include "model/bisection.hpp"

namespace matrix {

/// The builds from a good end, at 0, to a bad end, at `size - 1`, and the ways to try one.
struct Line {
  std::size_t size = 0;
  std::function<Trial(std::size_t)> run;
  /// The static verdict, where one can be had.
  std::function<std::optional<Trial>(std::size_t)> check;
  /// Whether that costs next to nothing, as it does for a torch of the database.
  std::function<bool(std::size_t)> is_known;
};

/// Runs both ends, then searches for the first build with the bad end's fault: `cause`, or if that is empty
/// its own. A build is good once the probes that the fault breaks pass, whatever else ails it, and is stepped
/// over where something else keeps them from telling. Where the static verdicts of known builds point to one,
/// it and the one before it are run first. `tell` gets each trial as it is settled. Tests that pass at one
/// end and fail at the other, or those that match the pattern `test`, are followed in place of their probe.
Bisection bisect(const Line& line, std::optional<CauseId> cause,
                 const std::function<void(const Trial&)>& tell, const std::string& test = {});

/// 0 for one first bad build, 1 if an end is not what it was said to be, and otherwise 3.
int exit_status(const Bisection& bisection);

}  // namespace matrix
