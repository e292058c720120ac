#pragma once

#include <string>

#include "model/run.hpp"

// Each function here renders a result for people or for CI. Every report is valid UTF-8, and no text of a run
// can act as markup or a control code, whatever bytes it holds.

namespace matrix {

/// What the terminal or file that receives a text report can show.
struct Terminal {
  /// The widest line, or 0 for no limit. A log's path and an install command are never broken.
  int width = 100;
  bool color = false;
  bool brief = false;  ///< Whether to print only the answer, with no evidence and each kind of warning once.
};

/// Renders a run for a terminal: the verdict, the grid, the causes and the next command to type.
std::string text_report(const Run& run, const Terminal& terminal);
/// The fixes that `run` has and that were empty in `shown`, to follow the `text_report` of that.
std::string fixes_report(const Run& shown, const Run& run, const Terminal& terminal);
/// All that is known of one cell, for `matrix show`.
std::string cell_report(const RunInfo& run, const Cell& cell, const Terminal& terminal);
/// One cause, finding or warning with its evidence and its fix.
std::string cause_report(const Cause& cause, const Terminal& terminal);
struct Findings;
/// What `doctor` found.
std::string doctor_report(const Findings& findings, const Terminal& terminal);
/// The fixes and the plan alone, to follow a `doctor_report` that was printed before they were found.
std::string plan_report(const Findings& findings, const Terminal& terminal);
/// Renders what `explain` concludes from an error message.
std::string explanation_report(const Findings& findings, const Terminal& terminal);
struct Found;
/// Renders the answer of `find`: the install command, and why newer sets were passed over.
std::string found_report(const Found& found, const Terminal& terminal);
struct Lock;
/// The public JSON document, with the lock if one is given.
std::string json_report(const Run& run, const Lock* lock = nullptr);
/// Renders a run as one HTML page that needs no network.
std::string html_report(const Run& run);
/// Renders JUnit XML with a suite for each row, and a case for each cell and each of its tests. Only an
/// unexpected result is a failure.
std::string junit_report(const Run& run);
/// Renders GitHub's Markdown, within the 1 MiB that a step's summary allows.
std::string markdown_report(const Run& run);

}  // namespace matrix
