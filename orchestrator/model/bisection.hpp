#pragma once

#include <optional>

#include "model/run.hpp"

namespace matrix {

/// The result of one step of a bisection, as in `git bisect`. `skip` means that the step could not tell.
enum class BisectOutcome { good, bad, skip };

inline std::string_view to_string(BisectOutcome judgement) {
  if (judgement == BisectOutcome::skip) return "skip";
  return judgement == BisectOutcome::good ? "good" : "bad";
}

/// One torch build (a column of the grid) or one commit that a bisection has tried.
struct Trial {
  std::string name;  ///< The column's name, or the commit's full id.
  BisectOutcome judgement = BisectOutcome::skip;
  bool checked = false;      ///< The static check decided the step, with nothing installed.
  std::string subject;       ///< A commit's first line.
  std::string torch_commit;  ///< The commit that the step's torch was built from.
  Cell cell;                 ///< The full result of the step.
};

/// The answer of `matrix bisect`.
struct Bisection {
  std::string problem;  ///< Why there was no search; then `last_good` and `first_bad` are empty.
  std::optional<std::string> last_good;
  std::optional<std::string> first_bad;
  std::optional<std::string>
      /// The first step that fails in any way. It may come before the fault that is followed.
      first_failing;
  /// The skipped steps between `last_good` and `first_bad`. Any of them may be the first bad step.
  Strings undecided;
  std::optional<CauseId> followed;  ///< The cause whose first appearance was looked for.
  Strings tests;                    ///< The tests whose first failure was looked for.
  /// "good..bad" in torch's own commits; empty unless both commits are known and differ.
  std::string torch_range;
  std::size_t candidates = 0;  ///< How many columns or commits there were to search.
  std::vector<Trial> tried;    ///< The steps in the order in which they were tried, the two ends first.
};

}  // namespace matrix
