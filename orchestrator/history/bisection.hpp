#pragma once

#include <functional>

#include "model/bisection.hpp"

namespace matrix {

/// The builds to search, numbered from the good end at 0 to the bad end at `size - 1`.
struct BisectRange {
  std::size_t size = 0;
  /// Installs and probes the build with this number.
  std::function<Trial(std::size_t)> run;
  /// Checks a build statically. Returns nothing if it cannot be checked.
  std::function<std::optional<Trial>(std::size_t)> check;
  /// Whether `check` costs next to nothing for a build, as it does for a torch in the torch database.
  std::function<bool(std::size_t)> is_known;
};

/// Runs both ends, then searches for the first build that fails with `cause`, or with the bad end's cause if
/// none is given. A build is good if the probes that this fault breaks pass, even if others fail. It is
/// skipped if another problem keeps those probes from telling. If the static check of known builds points to
/// a culprit, that build and the one before it are run first. `tell` receives each trial once it is judged.
/// Single tests are followed in place of their probe if they pass at the good end and fail at the bad one, or
/// if they match the pattern `test`.
Bisection bisect(const BisectRange& line, std::optional<CauseId> cause,
                 const std::function<void(const Trial&)>& tell, const std::string& test = {});

/// Returns 0 if one first bad build was found, 1 if an end is not good or bad as claimed, and otherwise 3.
int exit_status(const Bisection& bisection);

}  // namespace matrix
