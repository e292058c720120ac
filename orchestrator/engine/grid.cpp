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
    for (Row source : sources) {
      source.source_name = source.name;
      if (source.is_built()) {
        add_builds(source, rows);
      } else {
        rows.push_back(source);
      }
      if (rows.size() > cell_limit) refuse_size(matrix_);
    }
    apply_ids(rows);
    std::set<std::string> unused_only(only.begin(), only.end());
    all_rows_ = without_repeats(std::move(rows), "row");
    for (const RowId id : all_rows_.ids()) {
      const std::size_t before = grid_.slots.size();
      add_slots(all_rows_[id], only, unused_only);
      if (grid_.slots.size() > before) place_of(id);
    }
    for (Slot& slot : grid_.slots) {
      if (slot.obstacle || grid_.rows[slot.row].depends_on.empty()) continue;
      slot.obstacle = add_dependencies(slot, {});
      if (const auto baseline = grid_.baseline(slot); baseline && !slot.obstacle)
        slot.obstacle = add_dependencies(*baseline, {});
    }
    for (const auto& [key, patterns] :
         {std::pair("exclude", &matrix_.exclude), std::pair("expect", &matrix_.expect)}) {
      for (const CellPattern& pattern : *patterns) {
        if (used_.contains(&pattern)) continue;
        grid_.warnings.push_back(fmt::format("{}: this '{}' entry matches no cell", pattern.where, key));
      }
    }
    for (const std::string& pattern : unused_only) {
      const std::string hint =
          passed_over_.empty() ? "" : fmt::format("; did you mean '{}'?", nearest(pattern, passed_over_));
      grid_.warnings.push_back(
          fmt::format("--only {} matches no cell, row or column{}", shell_quote(pattern), hint));
    }
    return std::move(grid_);
  }

 private:
  /// Adds a row of `all_rows_` to the grid unless it is there already, and returns its id in the grid.
  RowId place_of(RowId id) {
    const auto [place, is_new] = places_.emplace(id, grid_.rows.next_id());
    if (is_new) grid_.rows.push_back(all_rows_[id]);
    return place->second;
  }

  std::optional<ColumnId> builder_of(const Row& row) const {
    return find_column(row.built_with, row.builder_python());
  }

  /// The row that `word` means on a column: that column's own build, if there is one.
  std::optional<RowId> provider(const Row& row, const std::string& word, const Column& column) const {
    std::optional<RowId> best;
    for (const RowId id : all_rows_.ids()) {
      const Row& other = all_rows_[id];
      if (!other.answers_to(word) || other.source_name == row.source_name ||
          !runs_on(other, builder_of(other), column))
        continue;
      if (best && all_rows_[*best].source_name != other.source_name) {
        throw BadInput(fmt::format("{}: 'depends-on: {}' fits both {} and {}; name one of them", row.where,
                                   word, all_rows_[*best].source_name, other.source_name));
      }
      if (!best || other.built_with == column.name) best = id;
    }
    return best;
  }

  /// Fills in `dependencies` for the slot and for its build. Returns the obstacle if a dependency cannot be
  /// had. `chain` holds the rows that led here, to detect a circle.
  std::optional<NoVerdict> add_dependencies(const Slot& slot, Strings chain) {
    const Row row = grid_.rows[slot.row];
    const bool is_circle = contains(chain, row.source_name);
    chain.push_back(row.source_name);
    if (is_circle)
      throw BadInput(
          fmt::format("{}: 'depends-on' goes round in a circle: {}", row.where, join(chain, ", ")));
    for (const ColumnId column : {slot.column, slot.builder.value_or(slot.column)}) {
      std::vector<Slot> all;
      for (const std::string& word : row.depends_on) {
        const std::optional<RowId> id = provider(row, word, grid_.columns[column]);
        if (!id)
          return NoVerdict{State::unavailable, fmt::format("it depends on {}, of which no row runs on {}",
                                                           word, grid_.columns[column].name)};
        if (const auto& obstacle = all_rows_[*id].obstacle)
          return NoVerdict{obstacle->state, fmt::format("it depends on {}: {}", word, obstacle->reason)};
        const Slot needed{place_of(*id), column, builder_of(all_rows_[*id])};
        if (auto obstacle = add_dependencies(needed, chain)) return obstacle;
        std::vector<Slot> more = grid_.dependencies[{needed.row, column}];
        more.push_back(needed);
        for (const Slot& one : more) {
          if (std::ranges::count(all, one.row, &Slot::row) == 0) all.push_back(one);
        }
      }
      grid_.dependencies[{slot.row, column}] = std::move(all);
    }
    return std::nullopt;
  }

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

  /// Lists the columns that build a source, each with the Python that is given after a slash, if any.
  std::vector<std::pair<std::string, std::string>> builders_of(const Row& source) const {
    std::vector<std::pair<std::string, std::string>> builders;
    for (const std::string& item : source.builds_everywhere() ? Strings{""} : source.build_with) {
      const std::string pattern = item.substr(0, item.find('/'));
      const std::string python = item.substr(std::min(pattern.size() + 1, item.size()));
      const Strings found = source.builds_everywhere() ? names_
                            : pattern == night_before && !source.nights_before.empty()
                                ? source.nights_before
                                : columns_matching(source, "build-with", pattern);
      for (const std::string& name : found) {
        if (!python.empty() && !find_column(name, python))
          throw BadInput(
              fmt::format("{}: 'build-with': {} is not a column on Python {}", source.where, name, python));
        if (std::ranges::count(builders, std::pair(name, python)) == 0) builders.emplace_back(name, python);
      }
    }
    return builders;
  }

  void add_builds(const Row& source, std::vector<Row>& rows) const {
    for (const auto& [builder, python] : builders_of(source)) {
      const auto index = find_column(builder, python.empty() ? source.python : python);
      if (!index && source.builds_everywhere()) continue;
      const Column& column =
          index ? grid_.columns[*index] : *std::ranges::find(grid_.columns, builder, &Column::name);
      Row row = source;
      row.built_with = builder;
      row.built_on = python;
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

  /// Names rows by their `id`. If one source has several builds, each keeps its "~builder" suffix.
  static void apply_ids(std::vector<Row>& rows) {
    std::map<std::string, const Row*> firsts;
    std::set<std::string> several;
    for (const Row& row : rows) {
      if (row.id.empty()) continue;
      const Row& first = *firsts.emplace(row.where + row.id, &row).first->second;
      if (first.source_name != row.source_name) {
        throw BadInput(fmt::format("{}: 'id' names one row, but this entry gives '{}' and '{}'", row.where,
                                   first.name, row.name));
      }
      if (first.name != row.name) several.insert(row.where + row.id);
    }
    for (Row& row : rows) {
      if (!row.id.empty())
        row.name =
            row.id + (several.contains(row.where + row.id) ? row.name.substr(row.source_name.size()) : "");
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
    const auto builder = builder_of(row);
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
      if (wanted) {
        grid_.slots.push_back(std::move(slot));
      } else if (passed_over_.size() < suggestion_limit) {
        append(passed_over_, {Cell::of(row.name, column.name, row.python).id, row.name, column.name});
      }
    }
  }

  const MatrixFile& matrix_;
  Grid grid_;
  Table<Row> all_rows_;
  static constexpr std::size_t suggestion_limit = 3000;
  Strings passed_over_;            ///< The names of cells, rows and columns that --only has left out.
  std::map<RowId, RowId> places_;  ///< Maps ids in `all_rows_` to ids in the grid.
  Strings names_;                  ///< The names of the columns that the matrix itself gives.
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
