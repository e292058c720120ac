#pragma once

#include "model/bisection.hpp"
#include "model/history.hpp"
#include "reports/reports.hpp"

namespace matrix {

/// What changed, by kind and by cause, and which torch or commit came in between.
std::string diff_report(const Diff& diff, const Terminal& terminal);
/// The same for a step's summary or a message.
std::string diff_markdown(const Diff& diff);
/// What was tried, the cause at the first bad build, and last the answer.
std::string bisection_report(const Bisection& bisection, const Terminal& terminal);
/// A line a run.
std::string runs_report(const std::vector<RunSummary>& runs, const Terminal& terminal);

}  // namespace matrix
