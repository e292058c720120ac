#pragma once

#include <kainjow/mustache.hpp>

#include "model/run.hpp"
#include "reports/printable.hpp"

// The values that the page's templates take.

namespace matrix::page {

using Data = kainjow::mustache::data;
using List = kainjow::mustache::list;
using Object = kainjow::mustache::object;

/// Browsers take no larger `colspan`.
inline constexpr std::size_t widest_span = 1000;

/// Makes a template value, which is false for an empty text so that a template can test for it.
inline Data text(std::string_view bytes) { return bytes.empty() ? Data(false) : Data(printable_line(bytes)); }

inline Data number(std::size_t value) { return {std::to_string(value)}; }

/// The address of the page with this cell open.
inline Data link(const Cell& cell) { return "#cell=" + percent_encoded(printable_line(cell.id), "-._~/@="); }

}  // namespace matrix::page
