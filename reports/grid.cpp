#include "reports/grid.hpp"

#include <algorithm>
#include <unordered_map>

#include "packages/version.hpp"

namespace matrix {
namespace {

constexpr std::string_view default_build = "default";

GridColumn label_column(const ColumnInfo& info, const std::string& python) {
  const std::string version = info.version.empty() ? public_version(info.name) : info.version;
  std::string build = info.name;
  if (info.name == version) {
    build = info.variant.empty() ? default_build : info.variant;
  } else if (info.name.starts_with(version + '+') || info.name.starts_with(version + '-')) {
    build.erase(0, version.size() + 1);
  }
  return {info.name, version, build, python};
}

bool column_less(const GridColumn& left, const GridColumn& right) {
  if (left.version != right.version) return version_less(left.version, right.version);
  if (left.torch != right.torch) return version_less(left.torch, right.torch);
  return version_less(left.python, right.python);
}

using ColumnPlaces = std::map<std::pair<std::string, std::string>, std::size_t>;

ColumnPlaces arrange_columns(const Run& run, VersionOrder order, ReportGrid& grid) {
  std::unordered_map<std::string_view, const ColumnInfo*> described;
  for (const ColumnInfo& info : run.info.columns) described.emplace(info.name, &info);
  ColumnPlaces places;
  for (const Cell& cell : run.cells) {
    if (!places.try_emplace({cell.torch, cell.python}).second) continue;
    const auto found = described.find(cell.torch);
    grid.columns.push_back(label_column(
        found == described.end() ? ColumnInfo{.name = cell.torch} : *found->second, cell.python));
  }
  std::ranges::stable_sort(grid.columns, column_less);
  if (order == VersionOrder::newest_first) {
    // A column that is named after a range, which the index could not list, stays behind the versions.
    std::ranges::stable_sort(grid.columns, [](const GridColumn& left, const GridColumn& right) {
      return Version::parse(left.version) > Version::parse(right.version);
    });
  }
  for (std::size_t i = 0; i < grid.columns.size(); ++i) {
    const GridColumn& column = grid.columns[i];
    places[{column.torch, column.python}] = i;
    grid.several_builds |= column.build != default_build;
    grid.several_pythons |= column.python != grid.columns[0].python;
  }
  return places;
}

/// The rows that have cells, in the order of the matrix file.
std::vector<GridRow> fill_rows(const Run& run, const ColumnPlaces& columns) {
  std::vector<GridRow> rows;
  std::unordered_map<std::string_view, std::size_t> places;
  for (const RowInfo& info : run.info.rows) {
    if (places.emplace(info.name, rows.size()).second) rows.push_back({info});
  }
  for (const Cell& cell : run.cells) {
    const auto [place, added] = places.emplace(cell.extension, rows.size());
    if (added) rows.push_back({{.name = cell.extension}});
    rows[place->second].cells.push_back({columns.at({cell.torch, cell.python}), &cell});
  }
  std::erase_if(rows, [](const GridRow& row) { return row.cells.empty(); });
  for (GridRow& row : rows) std::ranges::stable_sort(row.cells, {}, &PlacedCell::column);
  return rows;
}

std::string_view release_of(const GridRow& row) {
  return std::string_view(row.info.ref).substr(row.info.ref.starts_with('v') ? 1 : 0);
}

}  // namespace

ReportGrid arrange(const Run& run, VersionOrder order) {
  ReportGrid grid;
  const ColumnPlaces columns = arrange_columns(run, order, grid);

  // Published rows come first, then those of each torch in the columns' order.
  std::unordered_map<std::string, std::size_t> builders{{"", 0}};
  for (const GridColumn& column : grid.columns) builders.emplace(column.torch, builders.size());
  std::unordered_map<std::string, std::size_t> extensions;
  std::map<std::pair<std::size_t, std::size_t>, std::vector<GridRow>> groups;
  for (GridRow& row : fill_rows(run, columns)) {
    const std::size_t extension = extensions.emplace(row.info.recipe, extensions.size()).first->second;
    const std::size_t builder = builders.emplace(row.info.built_with, builders.size()).first->second;
    groups[{extension, builder}].push_back(std::move(row));
  }
  for (auto& [key, rows] : groups) {
    // Commits have no order but the one that the file gives them.
    if (std::ranges::all_of(rows,
                            [](const GridRow& row) { return Version::parse(release_of(row)).has_value(); })) {
      std::ranges::stable_sort(rows, version_less, release_of);
    }
    if (order == VersionOrder::newest_first) std::ranges::reverse(rows);
    for (GridRow& row : rows) {
      for (const PlacedCell& placed : row.cells) grid.cells.push_back(placed.cell);
      grid.rows.push_back(std::move(row));
    }
  }
  return grid;
}

std::vector<Band> cut_into_bands(const ReportGrid& grid, const std::vector<std::size_t>& widths,
                                 std::size_t room) {
  std::vector<Band> bands;
  std::vector<std::size_t> band_of;
  std::size_t used = 0;
  for (std::size_t column = 0; column < widths.size(); ++column) {
    used += widths[column];
    if (bands.empty() || used > room) {
      bands.push_back({.first = column});
      used = widths[column];
    }
    bands.back().end = column + 1;
    band_of.push_back(bands.size() - 1);
  }
  for (std::size_t row = 0; row < grid.rows.size(); ++row) {
    for (const PlacedCell& placed : grid.rows[row].cells)
      bands[band_of[placed.column]].rows[row].push_back(placed);
  }
  return bands;
}

}  // namespace matrix
