#pragma once

#include "model/history.hpp"
#include "reports/reports.hpp"

namespace matrix {

/// What changed, by kind and by cause, and which torch or commit came in between.
std::string diff_report(const Diff& diff, const Terminal& terminal);
/// The same for a step's summary or a message.
std::string diff_markdown(const Diff& diff);
/// A line a run.
std::string runs_report(const std::vector<RunSummary>& runs, const Terminal& terminal);

}  // namespace matrix
