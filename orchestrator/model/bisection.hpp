#pragma once

#include <optional>

#include "model/run.hpp"

namespace matrix {

/// Which side of a break a build is on. `skip` is for one that cannot tell.
enum class Judgement { good, bad, skip };

inline std::string_view to_string(Judgement judgement) {
  if (judgement == Judgement::skip) return "skip";
  return judgement == Judgement::good ? "good" : "bad";
}

/// One column or commit that a bisection has tried.
struct Trial {
  std::string name;  ///< The column's name, or the commit's full id.
  Judgement judgement = Judgement::skip;
  bool checked = false;  ///< The static check settled it, with nothing installed.
  std::string subject;   ///< A commit's first line.
  std::string torch_commit;
  Cell cell;
};

/// The answer of `matrix bisect`.
struct Bisection {
  std::string problem;  ///< Why there was no search; then `last_good` and `first_bad` are empty.
  std::optional<std::string> last_good;
  std::optional<std::string> first_bad;
  std::optional<std::string>
      first_failing;  ///< In any way, which may come before the fault that is followed.
  Strings undecided;  ///< What lies between those two and could not tell. Any of it may be the first bad.
  std::optional<CauseId> followed;  ///< The cause whose first appearance was looked for.
  Strings tests;                    ///< Those that were followed.
  std::string torch_range;          ///< "good..bad", in torch's own commits, where they are known and differ.
  std::size_t candidates = 0;
  std::vector<Trial> tried;  ///< In order, the two ends first.
};

}  // namespace matrix
