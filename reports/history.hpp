#pragma once

#include "model/bisection.hpp"
#include "model/history.hpp"
#include "reports/reports.hpp"

namespace matrix {

/// Returns the text of `matrix diff`: what changed, by kind and by cause, and which torch or commit came in
/// between. With `after_run`, it leaves out the details of lasting failures, which the run's report has
/// given.
std::string diff_report(const Diff& diff, const Terminal& terminal, bool after_run = false);
/// Returns the diff report as Markdown, for a CI step's summary or a message.
std::string diff_markdown(const Diff& diff);
/// Returns the text of `matrix bisect`: what was tried, the cause at the first bad build, and the answer.
std::string bisection_report(const Bisection& bisection, const Terminal& terminal);
/// Returns the text of `matrix runs`, with one line for each run.
std::string runs_report(const std::vector<RunSummary>& runs, const Terminal& terminal);

}  // namespace matrix
