#pragma once

#include "reports/grid.hpp"
#include "reports/page/values.hpp"

namespace matrix::page {

/// The table of cells by nights, newest night first. False if the run has no earlier one.
Data nights_table(const Run& run, const ReportGrid& grid);

}  // namespace matrix::page
