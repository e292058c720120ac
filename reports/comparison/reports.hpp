#pragma once

// Each function here renders the answer of `matrix compare`.

#include "model/torch_comparison.hpp"
#include "reports/reports.hpp"

namespace matrix {

std::string comparison_report(const TorchComparison& comparison, const Terminal& terminal);
/// Renders one HTML page that needs no network and no script.
std::string comparison_page(const TorchComparison& comparison);
/// Renders GitHub's Markdown, within the size that the body of an issue allows.
std::string comparison_markdown(const TorchComparison& comparison);

}  // namespace matrix
