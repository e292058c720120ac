#pragma once

#include <unordered_set>

#include "reports/grid.hpp"

// What broke and since when, in the words that all reports share.

namespace matrix {

/// A short text under a label, such as "Last pass".
struct LabelledText {
  std::string_view label;
  std::string text;
};

/// Cells that began to fail at the same time, for the same cause.
struct Break {
  std::string title;  ///< What broke and since when, in a sentence without its full stop.
  CauseId cause = CauseId::unknown;
  std::vector<const Cell*> cells;
  std::vector<LabelledText> facts;  ///< The dates or torches of the first cell.
};

inline constexpr std::string_view breaks_title = "What broke, and since when";

/// Says since when a cell of a stored run has failed, and when it last passed. Empty if it has no such dates.
std::vector<LabelledText> dated_facts(const Cell& cell);
/// The commands that find where the cell's failure began, and that run it again.
std::vector<LabelledText> break_commands(const RunInfo& run, const Cell& cell);

/// Groups the cells of a stored run that are neither mended nor expected, the latest break first.
std::vector<Break> breaks_of_run(const RunInfo& run, const std::vector<const Cell*>& cells);
/// Lists the packages whose newest release fails on the newest torch that counts, the latest break first. The
/// grid must have the newest first, and the `ignored` cells do not count.
std::vector<Break> breaks_of_check(const ReportGrid& grid, const std::unordered_set<const Cell*>& ignored);

/// One sentence for all these breaks, of which there must be at least one.
std::string breaks_headline(const RunInfo& run, const std::vector<Break>& breaks);
/// "2 cells have failed since 2024-05-06: crash", which stays the same for as long as the failures do.
std::string lasting_failures(const std::vector<Break>& breaks);

}  // namespace matrix
