#pragma once

#include "reports/grid.hpp"

namespace matrix {

/// All that the page shows only once a cell is opened, as base64 of a zlib stream of lines: the run's JSON,
/// then each cell's in the grid's order, then every distinct line of their long texts. In the JSON, such a
/// text is U+0001 and the numbers of its lines. details.js reads it.
std::string packed_details(const Run& run, const Table& grid);

}  // namespace matrix
