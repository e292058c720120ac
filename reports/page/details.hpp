#pragma once

#include "reports/grid.hpp"

namespace matrix {

/// Packs the data that the HTML page shows once a cell is opened, for details.js to read. The result is
/// base64 of a zlib stream of lines: the run's JSON, then each cell's JSON in the grid's order, then every
/// distinct line of their long texts. In the JSON, a long text is U+0001 followed by the numbers of its
/// lines.
std::string packed_details(const Run& run, const ReportGrid& grid);

}  // namespace matrix
