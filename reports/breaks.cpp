#include "reports/breaks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "history/cell_matcher.hpp"
#include "history/timeline.hpp"
#include "packages/version.hpp"
#include "reports/words.hpp"

namespace matrix {
namespace {

std::string day_text(const DatedResult& result) { return result.date.substr(0, result.date.find('T')); }

std::string dated_text(const DatedResult& result) {
  std::string text = fmt::format("{} (run {}), torch {}", day_text(result), result.run, result.torch_version);
  if (!result.torch_commit.empty()) text += " at " + result.torch_commit.substr(0, 12);
  if (!result.commit.empty()) text += ", the extension at " + result.commit.substr(0, 12);
  return text;
}

/// Without a pass before it, the first failure on record may not be the first that there was.
std::string since_text(const Cell& cell) {
  if (!cell.failing_since) return "an earlier run";
  return day_text(*cell.failing_since) + (cell.last_pass ? "" : " or earlier");
}

/// "a", "a and b", "a, b and c", or "a, b, c and 4 more".
std::string first_few(Strings names, std::string_view conjunction = "and") {
  constexpr std::size_t shown = 3;
  if (names.size() > shown + 1) {
    const std::string rest = fmt::format("{} more", names.size() - shown);
    names.resize(shown);
    names.push_back(rest);
  }
  if (names.size() < 2) return join(names, "");
  const std::string last = names.back();
  names.pop_back();
  return fmt::format("{} {} {}", join(names, ", "), conjunction, last);
}

/// The distinct texts, in the order in which they first come.
template <class Items, class TextOf>
Strings distinct_texts(const Items& items, const TextOf& text_of) {
  Strings texts;
  std::set<std::string> seen;
  for (const auto& item : items) {
    if (const std::string text = text_of(item); seen.insert(text).second) texts.push_back(text);
  }
  return texts;
}

std::vector<const Cell*> cells_of(const std::vector<Break>& breaks) {
  std::vector<const Cell*> cells;
  for (const Break& one : breaks) cells.insert(cells.end(), one.cells.begin(), one.cells.end());
  return cells;
}

/// Names the rows of some cells. Several rows, and a row that is named after a nightly, go by their
/// extensions.
class RowNames {
 public:
  explicit RowNames(const RunInfo& run) {
    for (const RowInfo& row : run.rows) extensions_[row.name] = row.recipe;
  }

  Strings of(const std::vector<const Cell*>& cells) const {
    Strings rows = distinct_texts(cells, [](const Cell* cell) { return cell->extension; });
    if (rows.size() == 1 && split_nightly_id(rows[0]).nights.empty()) return rows;
    return distinct_texts(rows, [&](const std::string& row) { return lookup(extensions_, row, row); });
  }

 private:
  StringMap extensions_;
};

std::string torches_text(const std::vector<const Cell*>& cells, std::string_view conjunction = "and") {
  Strings torches = distinct_texts(cells, [](const Cell* cell) { return cell->torch; });
  std::ranges::sort(torches | std::views::reverse, version_less);
  return first_few(torches, conjunction);
}

bool has_earlier_result(const RunInfo& run, const Cell& cell) {
  return cell.last_pass || (cell.failing_since && cell.failing_since->run != run.id);
}

std::string title_of(const RunInfo& run, const Strings& names, const std::vector<const Cell*>& cells) {
  const Cell& cell = *cells[0];
  const bool is_one = names.size() == 1;
  if (!cell.failing_since || !has_earlier_result(run, cell))
    return fmt::format("{} {} on torch {}", first_few(names), is_one ? "fails" : "fail", torches_text(cells));
  const Strings torches = distinct_texts(
      cells, [](const Cell* one) { return one->failing_since.value_or(DatedResult()).torch_version; });
  return fmt::format("{} {} failed since {}, first on torch {}", first_few(names), is_one ? "has" : "have",
                     since_text(cell), first_few(torches));
}

/// The failures of one row on the newest torches, and the newest torch before them on which it works.
struct NewestFailures {
  std::vector<PlacedCell> failing;
  const Cell* working = nullptr;
};

std::vector<NewestFailures> newest_failures(const ReportGrid& grid, const GridRow& row,
                                            const std::unordered_set<const Cell*>& ignored) {
  const auto is_twin = [](const GridColumn& left, const GridColumn& right) {
    return left.version == right.version && left.torch != right.torch;
  };
  // Where each version has one build, a CPU nightly follows the default build of a release.
  const bool by_build = std::ranges::adjacent_find(grid.columns, is_twin) != grid.columns.end();
  std::map<std::pair<std::string, std::string>, NewestFailures> series;
  for (const PlacedCell& placed : row.cells) {
    const GridColumn& column = grid.columns[placed.column];
    NewestFailures& found = series[{by_build ? column.build : "", column.python}];
    if (found.working != nullptr || !is_verdict(placed.cell->state) || ignored.contains(placed.cell))
      continue;
    if (is_failure(placed.cell->state)) {
      found.failing.push_back(placed);
    } else {
      found.working = placed.cell;
    }
  }
  std::vector<NewestFailures> all;
  for (auto& [key, found] : series) {
    if (!found.failing.empty()) all.push_back(std::move(found));
  }
  return all;
}

}  // namespace

std::vector<LabelledText> dated_facts(const Cell& cell) {
  std::vector<LabelledText> facts;
  if (const auto& since = cell.failing_since) {
    const bool was_other = is_failure(cell.state) && since->cause && since->cause != cell.cause_id();
    facts.push_back(
        {"Failing since", dated_text(*since) + (was_other ? ", then as " + to_string(since->cause) : "")});
  }
  if (cell.last_failure)
    facts.push_back({"Last failure", dated_text(*cell.last_failure) + "; no verdict since"});
  if (cell.failing_since || cell.last_pass)
    facts.push_back({"Last pass", cell.last_pass ? dated_text(*cell.last_pass)
                                                 : "none; no earlier run has a pass of this cell"});
  return facts;
}

std::vector<LabelledText> break_commands(const RunInfo& run, const Cell& cell) {
  std::vector<LabelledText> commands;
  commands.reserve(cell.bisect.size() + 1);
  for (const std::string& command : cell.bisect)
    commands.push_back({commands.empty() ? "To find where it began" : "Or else, in torch", command});
  if (run.id != 0 && !run.file.empty() && is_failure(cell.state))
    commands.push_back({"To run it again", reproduce_command(run, cell)});
  return commands;
}

std::vector<Break> breaks_of_run(const RunInfo& run, const std::vector<const Cell*>& cells) {
  std::map<std::tuple<std::int64_t, std::int64_t, bool, CauseId>, Break> groups;
  for (const Cell* cell : cells) {
    if (!is_broken(*cell)) continue;
    const CauseId cause =
        cell->last_failure ? cell->last_failure->cause.value_or(CauseId::unknown) : counted_cause(*cell);
    Break& group = groups[{cell->failing_since ? -cell->failing_since->run : 0,
                           cell->last_pass ? -cell->last_pass->run : 0, !is_verdict(cell->state), cause}];
    group.cause = cause;
    group.cells.push_back(cell);
  }
  const RowNames names(run);
  std::vector<Break> breaks;
  breaks.reserve(groups.size());
  for (auto& [key, group] : groups) {
    group.title = title_of(run, names.of(group.cells), group.cells);
    if (has_earlier_result(run, *group.cells[0])) group.facts = dated_facts(*group.cells[0]);
    breaks.push_back(std::move(group));
  }
  return breaks;
}

std::vector<Break> breaks_of_check(const ReportGrid& grid, const std::unordered_set<const Cell*>& ignored) {
  std::multimap<std::pair<bool, std::size_t>, Break> by_torch;
  StringMap newest;
  for (const GridRow& row : grid.rows) {
    const auto counts = [&](const PlacedCell& placed) {
      return !ignored.contains(placed.cell) && placed.cell->state != State::excluded;
    };
    if (std::ranges::none_of(row.cells, counts)) continue;
    const std::string& package = row.info.recipe.empty() ? row.info.name : row.info.recipe;
    if (newest.try_emplace(package, row.info.ref).first->second != row.info.ref) continue;
    for (const auto& [failing, working] : newest_failures(grid, row, ignored)) {
      const PlacedCell& first = failing.back();
      Break found{.cause = counted_cause(*first.cell)};
      for (const PlacedCell& placed : failing | std::views::reverse) found.cells.push_back(placed.cell);
      found.title = working != nullptr && failing.size() > 1
                        ? fmt::format("{} fails from torch {} on", row.info.name, first.cell->torch)
                        : fmt::format("{} fails on torch {}", row.info.name, torches_text(found.cells));
      if (grid.several_pythons) found.title += ", with Python " + first.cell->python;
      if (working != nullptr) found.facts = {{"Last good torch", working->torch}};
      by_torch.emplace(std::pair(working == nullptr, first.column), std::move(found));
    }
  }
  std::vector<Break> breaks;
  breaks.reserve(by_torch.size());
  for (auto& [key, found] : by_torch) breaks.push_back(std::move(found));
  return breaks;
}

std::string breaks_headline(const RunInfo& run, const std::vector<Break>& breaks) {
  if (breaks.size() == 1) return fmt::format("{}: {}.", breaks[0].title, cause_word(breaks[0].cause));
  const std::vector<const Cell*> cells = cells_of(breaks);
  const Strings names = RowNames(run).of(cells);
  const bool is_one = names.size() == 1;
  if (run.id == 0 && run.columns.size() > 1) {
    std::vector<const Cell*> newest;
    newest.reserve(breaks.size());
    for (const Break& one : breaks) newest.push_back(one.cells.back());
    return fmt::format("The newest {} of {} {} on torch {}.", is_one ? "release" : "releases",
                       first_few(names), is_one ? "fails" : "fail", torches_text(newest, "or"));
  }
  const Cell& oldest = *breaks.back().cells[0];
  if (!has_earlier_result(run, oldest))
    return fmt::format("{} {} on torch {}.", first_few(names), is_one ? "fails" : "fail",
                       torches_text(cells, is_one ? "and" : "or"));
  return fmt::format("{} {} in {}, the first since {}.", first_few(names), is_one ? "fails" : "fail",
                     counted(cells.size(), "cell"), since_text(oldest));
}

std::string lasting_failures(const std::vector<Break>& breaks) {
  const std::size_t count = cells_of(breaks).size();
  const std::string since = since_text(*breaks.back().cells[0]);
  const std::string causes =
      first_few(distinct_texts(breaks, [](const Break& one) { return cause_word(one.cause); }));
  const auto began = [](const Break& one) { return one.cells[0]->failing_since.value_or(DatedResult()).run; };
  if (began(breaks.front()) != began(breaks.back()))
    return fmt::format("{} cells fail, the first since {}: {}", count, since, causes);
  return fmt::format("{} {} failed since {}: {}", counted(count, "cell"), count == 1 ? "has" : "have", since,
                     causes);
}

}  // namespace matrix
