#include "engine/grid.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

namespace matrix {
namespace {

/// Drops what a range repeats of an earlier entry, and refuses any other name that is used twice.
template <class Item>
Table<Item> without_repeats(std::vector<Item> items, std::string_view what) {
  std::map<std::pair<std::string, std::string>, Id<Item>> seen;
  Table<Item> kept;
  for (Item& item : items) {
    const auto [first, is_new] = seen.emplace(std::pair(item.name, item.python), kept.next_id());
    if (is_new) {
      kept.push_back(std::move(item));
      continue;
    }
    Item& earlier = kept[first->second];
    if (!item.from_range && !earlier.from_range) {
      throw BadInput(fmt::format("{}: the {} '{}' is already given at {}; give one of them an 'id'",
                                 item.where, what, item.name, earlier.where));
    }
    if (!item.from_range) earlier = std::move(item);
  }
  return kept;
}

class Layout {
 public:
  Layout(const MatrixFile& matrix, std::vector<Column> columns) : matrix_(matrix) {
    grid_.columns = without_repeats(std::move(columns), "column");
    for (const ColumnId i : grid_.columns.ids()) {
      by_name_[{grid_.columns[i].name, grid_.columns[i].python}] = i;
      if (!grid_.columns[i].brought_in) append_once(names_, grid_.columns[i].name);
    }
  }

  Grid finish(const std::vector<Row>& sources, const Strings& only) {
    std::vector<Row> rows;
    for (const Row& source : sources) {
      if (source.is_built()) {
        add_builds(source, rows);
      } else {
        rows.push_back(source);
      }
      if (rows.size() > cell_limit) refuse_size(matrix_);
    }
    apply_ids(rows);
    std::set<std::string> unused_only(only.begin(), only.end());
    for (Row& row : without_repeats(std::move(rows), "row")) {
      const std::size_t before = grid_.slots.size();
      add_slots(row, only, unused_only);
      if (grid_.slots.size() > before) grid_.rows.push_back(std::move(row));
    }
    for (const auto& [key, patterns] :
         {std::pair("exclude", &matrix_.exclude), std::pair("expect", &matrix_.expect)}) {
      for (const CellPattern& pattern : *patterns) {
        if (used_.contains(&pattern)) continue;
        grid_.warnings.push_back(fmt::format("{}: this '{}' entry matches no cell", pattern.where, key));
      }
    }
    for (const std::string& pattern : unused_only) {
      grid_.warnings.push_back(fmt::format("--only {} matches no cell, row or column", shell_quote(pattern)));
    }
    return std::move(grid_);
  }

 private:
  std::optional<ColumnId> find_column(const std::string& name, const std::string& python) const {
    const auto found = by_name_.find({name, python});
    return found == by_name_.end() ? std::nullopt : std::optional(found->second);
  }

  /// The names that the pattern of a row's `key` matches: at least one.
  Strings columns_matching(const Row& row, std::string_view key, const std::string& pattern) const {
    Strings found;
    std::ranges::copy_if(names_, std::back_inserter(found),
                         [&](const std::string& name) { return matches(pattern, name); });
    if (!found.empty()) return found;
    if (find_column(pattern, row.python)) return {pattern};
    // A range that could not be listed may well have held it.
    const auto unlisted = std::ranges::find_if(grid_.columns, [](const Column& column) {
      return column.obstacle && column.obstacle->state != State::excluded && column.version.empty() &&
             !column.brought_in;
    });
    if (unlisted != grid_.columns.end()) return {unlisted->name};
    throw BadInput(fmt::format("{}: '{}' names no column: '{}'; did you mean '{}'?", row.where, key, pattern,
                               nearest(pattern, names_)));
  }

  Strings builders_of(const Row& source) const {
    if (source.builds_everywhere()) return names_;
    Strings builders;
    for (const std::string& pattern : source.build_with) {
      const Strings found = pattern == night_before && !source.nights_before.empty()
                                ? source.nights_before
                                : columns_matching(source, "build-with", pattern);
      for (const std::string& name : found) append_once(builders, name);
    }
    return builders;
  }

  void add_builds(const Row& source, std::vector<Row>& rows) const {
    for (const std::string& builder : builders_of(source)) {
      const auto index = find_column(builder, source.python);
      if (!index && source.builds_everywhere()) continue;
      const Column& column =
          index ? grid_.columns[*index] : *std::ranges::find(grid_.columns, builder, &Column::name);
      Row row = source;
      row.built_with = builder;
      row.name += "~" + builder;
      row.settings.toolchain = expand(row.settings.toolchain, placeholders(column.variant, column.python));
      if (!row.settings.toolchain.empty()) {
        row.name += "~" + row.settings.toolchain;
      } else {
        row.settings.toolchain = column.settings.toolchain;
      }
      if (!row.settings.toolchain.empty() && !matrix_.toolchains.contains(row.settings.toolchain)) {
        throw BadInput(fmt::format("{}: unknown toolchain '{}'", row.where, row.settings.toolchain));
      }
      if (!row.settings.toolchain.empty()) row.toolchain = matrix_.toolchains.at(row.settings.toolchain);
      if (!index) {
        row.obstacle = {State::excluded,
                        fmt::format("{} is not a column on Python {}", builder, source.python)};
      } else if (column.obstacle && !row.obstacle) {
        row.obstacle = column.obstacle;
      }
      rows.push_back(std::move(row));
    }
  }

  static void apply_ids(std::vector<Row>& rows) {
    StringMap named;
    for (Row& row : rows) {
      if (row.id.empty()) continue;
      const std::string& first = named.emplace(row.where + row.id, row.name).first->second;
      if (first != row.name) {
        throw BadInput(fmt::format("{}: 'id' names one row, but this entry gives '{}' and '{}'", row.where,
                                   first, row.name));
      }
      row.name = row.id;
    }
  }

  bool runs_on(const Row& row, const std::optional<ColumnId>& builder, const Column& column) const {
    if (row.python != column.python || row.made_for.value_or(column.version) != column.version) return false;
    if (column.brought_in) return column.name == row.built_with;
    if (!builder || !row.builds_everywhere() || column.name == row.built_with) return true;
    return row.build_with.empty() && !column.version.empty() &&
           column.version == grid_.columns[*builder].version;
  }

  /// The first column on the row's Python that its `baseline` matches.
  std::optional<ColumnId> baseline_of(const Row& row) const {
    if (row.baseline.empty()) return std::nullopt;
    for (const std::string& name : columns_matching(row, "baseline", row.baseline)) {
      const auto index = find_column(name, row.python);
      const auto& obstacle = grid_.columns[index.value_or(ColumnId())].obstacle;
      if (index && (!obstacle || obstacle->state != State::excluded)) return index;
    }
    return std::nullopt;
  }

  void add_slots(const Row& row, const Strings& only, std::set<std::string>& unused_only) {
    const auto builder = find_column(row.built_with, row.python);
    const auto baseline = baseline_of(row);
    for (const ColumnId index : grid_.columns.ids()) {
      const Column& column = grid_.columns[index];
      if (!runs_on(row, builder, column)) continue;
      if (++cells_ > cell_limit) refuse_size(matrix_);
      Slot slot{grid_.rows.next_id(), index, builder, column.obstacle ? column.obstacle : row.obstacle};
      if (baseline != index) slot.baseline = baseline;
      if (row.obstacle && row.obstacle->state == State::excluded) slot.obstacle = row.obstacle;
      for (const CellPattern& pattern : matrix_.exclude) {
        if (!pattern.covers(row.name, column.name, row.python)) continue;
        used_.insert(&pattern);
        slot.obstacle = {State::excluded,
                         pattern.reason.empty() ? "excluded at " + pattern.where : pattern.reason};
      }
      for (const CellPattern& pattern : matrix_.expect) {
        if (pattern.covers(row.name, column.name, row.python)) used_.insert(&pattern);
      }
      bool wanted = only.empty();
      for (const std::string& pattern : only) {
        const std::string id = Cell::of(row.name, column.name, row.python).id;
        if (!matches(pattern, id) && !matches(pattern, row.name) && !matches(pattern, column.name)) continue;
        wanted = true;
        unused_only.erase(pattern);
      }
      if (wanted) grid_.slots.push_back(std::move(slot));
    }
  }

  const MatrixFile& matrix_;
  Grid grid_;
  Strings names_;  ///< Of the columns that the matrix itself gives.
  std::map<std::pair<std::string, std::string>, ColumnId> by_name_;
  std::set<const CellPattern*> used_;
  std::size_t cells_ = 0;
};

}  // namespace

void refuse_size(const MatrixFile& matrix) {
  throw BadInput(fmt::format("{}: the matrix has more than the limit of {} cells", matrix.file, cell_limit));
}

Cell Grid::cell(const Slot& slot) const {
  return Cell::of(rows[slot.row].name, columns[slot.column].name, columns[slot.column].python);
}

std::optional<Slot> Grid::baseline(const Slot& slot) const {
  if (!slot.baseline) return std::nullopt;
  const bool own_build = slot.builder && rows[slot.row].builds_everywhere();
  return Slot{slot.row, *slot.baseline, own_build ? slot.baseline : slot.builder,
              columns[*slot.baseline].obstacle};
}

Grid lay_out(const MatrixFile& matrix, std::vector<Column> columns, const std::vector<Row>& sources,
             const Strings& only) {
  return Layout(matrix, std::move(columns)).finish(sources, only);
}

}  // namespace matrix
