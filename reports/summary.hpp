#pragma once

#include "reports/grid.hpp"
#include "reports/words.hpp"

namespace matrix {

/// Cells of which the same thing is to be said.
struct Remark {
  std::string text;
  const Cause* cause = nullptr;    ///< The first cell's, where there is one.
  std::vector<const Cell*> cells;  ///< Unexpected ones first.
};

/// The cells of one cause, of one warning, or of one state that is no verdict.
struct Topic {
  std::string id;
  std::string_view meaning;   ///< What the id stands for; empty for an unexpected pass.
  State state = State::fail;  ///< The first cell's.
  std::size_t cells = 0;
  std::size_t expected = 0;
  std::vector<Remark> remarks;
};

enum class Standing { as_expected, unexpected, incomplete };

/// What a run comes to. Within each list, what is unexpected comes first. It points into the run.
struct Summary {
  Standing outcome = Standing::as_expected;
  bool nothing_ran = false;  ///< Its verdicts, if it has any, were read from the binaries.
  std::string verdict;       ///< One sentence.
  Strings caption;           ///< What holds for all cells: the run, its time, the one Python.
  std::vector<std::pair<State, std::size_t>> states;       ///< Those that occur, with their counts.
  std::vector<std::pair<const Mark*, std::size_t>> marks;  ///< Likewise, less those that the caption states.
  std::vector<Topic> causes;
  std::vector<Topic> surprises;  ///< Passes where a failure was expected.
  std::vector<Topic> warnings;
  std::vector<Topic> gaps;     ///< Why cells have no verdict.
  const Cell* next = nullptr;  ///< The cell that most needs a look, if any does.

  /// The signs of those `marks` that the cell has.
  std::string signs(const Cell& cell) const;
};

Summary summarize(const Run& run, const Table& grid);

/// "7 cells, 2 expected"
std::string tally(const Topic& topic);
/// "and 3 more cells", or nothing if the remark has one cell.
std::string other_cells(const Remark& remark);
/// The first facts of a remark's evidence, never ending on one that only announces the next.
Strings leading_evidence(const Remark& remark);
/// "and 9 more cells", for those that the first `shown` remarks leave out; nothing if there are none.
std::string cells_beyond(const Topic& topic, std::size_t shown);

}  // namespace matrix
