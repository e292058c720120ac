#pragma once

#include "model/bisection.hpp"
#include "reports/reports.hpp"

namespace matrix {

/// What was tried, the cause at the first bad build, and last the answer.
std::string bisection_report(const Bisection& bisection, const Terminal& terminal);

}  // namespace matrix
