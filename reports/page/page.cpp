#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "gpu/drivers.hpp"
#include "gpu/names.hpp"
#include "reports/breaks.hpp"
#include "reports/coverage.hpp"
#include "reports/covers.hpp"
#include "reports/gpu_table.hpp"
#include "reports/page/details.hpp"
#include "reports/page/nights.hpp"
#include "reports/printable.hpp"
#include "reports/reports.hpp"
#include "reports/summary.hpp"
#include "text/embedded.hpp"

namespace matrix {

const EmbeddedFiles& page_files();

namespace page {
namespace {

using Template = kainjow::mustache::mustache;
using CellSet = std::unordered_set<const Cell*>;

constexpr std::size_t remarks_on_page = 4;
constexpr std::size_t longest_on_page = 600;
constexpr std::size_t breaks_on_page = 12;
constexpr std::size_t open_breaks = 2;
/// In a grid of more columns, an undeclared failure shows only its shape.
constexpr std::size_t columns_with_room = 8;

std::string file(std::string_view name) { return std::string(page_files().at(name)); }

Data text_list(const Strings& texts) {
  List list;
  for (const std::string& item : texts) list.push_back(text(item));
  return list;
}

/// The failures on a torch that the package rules out, which surprise nobody. A failure is not among them if
/// it turns a run red, or if the grid has no torch that the package allows.
CellSet undeclared_failures(const Run& run, const ReportGrid& grid) {
  const auto package_of = [](const GridRow& row) {
    return row.info.recipe.empty() ? row.info.name : row.info.recipe;
  };
  std::set<std::string> allowed_somewhere;
  for (const GridRow& row : grid.rows) {
    for (const auto& [column, cell] : row.cells) {
      if (cell->declared && (is_verdict(cell->state) || cell->state == State::unknown))
        allowed_somewhere.insert(package_of(row));
    }
  }
  CellSet cells;
  for (const GridRow& row : grid.rows) {
    if (!allowed_somewhere.contains(package_of(row))) continue;
    for (const auto& [column, cell] : row.cells) {
      if (cell->state == State::fail && !cell->declared && (run.info.id == 0 || cell->expected))
        cells.insert(cell);
    }
  }
  return cells;
}

/// One heading for each stretch of columns that agree in this level and in those above it.
Data heading_row(const ReportGrid& grid, std::string GridColumn::* level, std::string_view label) {
  const auto same = [&](const GridColumn& left, const GridColumn& right) {
    return level != &GridColumn::python && left.version == right.version &&
           (level == &GridColumn::version || left.torch == right.torch);
  };
  List headings;
  for (std::size_t first = 0, end = 0; first < grid.columns.size(); first = end) {
    const GridColumn& column = grid.columns[first];
    for (end = first + 1; end < grid.columns.size() && same(column, grid.columns[end]);) ++end;
    headings.emplace_back(Object{{"heading", text(column.*level)}, {"span", number(end - first)}});
  }
  return Object{{"level", text(label)}, {"headings", headings}};
}

Data heading_rows(const ReportGrid& grid) {
  List rows{heading_row(grid, &GridColumn::version, "torch")};
  if (grid.several_builds) rows.push_back(heading_row(grid, &GridColumn::build, "build"));
  if (grid.several_pythons) rows.push_back(heading_row(grid, &GridColumn::python, "Python"));
  return rows;
}

List marks_of(const Cell& cell, const ReportSummary& summary) {
  List marks;
  for (const auto& [mark, count] : summary.marks) {
    if (!mark->applies(cell)) continue;
    Strings words;
    if (mark->id == "warning") {
      for (const Cause& warning : cell.warnings) append_once(words, cause_word(warning.id));
    } else {
      words.emplace_back(mark->id);
    }
    for (const std::string& word : words)
      marks.emplace_back(Object{{"mark", text(mark->id)}, {"label", text(word)}});
  }
  return marks;
}

Data cell_data(const Cell& cell, const ReportSummary& summary, bool is_undeclared) {
  const List marks = is_undeclared ? List() : marks_of(cell, summary);
  return Object{{"state", text(is_undeclared ? "undeclared" : to_string(cell.state))},
                {"undeclared", is_undeclared},
                {"shape", text(shape(cell.state))},
                {"word", text(cell.state == State::fail ? cause_word(counted_cause(cell)) : cell_word(cell))},
                {"cause", is_failure(cell.state) ? text(to_string(counted_cause(cell))) : Data(false)},
                {"link", link(cell)},
                {"marked", !marks.empty()},
                {"marks", marks}};
}

/// A row's name, less what the heading of its group says.
std::string short_name(const RowInfo& row) {
  std::string name = row.name;
  for (const std::string& start : {row.recipe + "==", row.recipe + "@"}) {
    if (!row.recipe.empty() && name.starts_with(start)) name.erase(0, start.size());
  }
  const std::size_t builder = row.built_with.empty() ? std::string::npos : name.find("~" + row.built_with);
  if (builder != std::string::npos) name.erase(builder, row.built_with.size() + 1);
  return name.empty() ? row.name : name;
}

bool same_group(const GridRow& left, const GridRow& right) {
  return left.info.recipe == right.info.recipe && left.info.built_with == right.info.built_with;
}

/// Rendered a row at a time, since a template's data takes many times the memory of its text.
std::string table_body(const ReportGrid& grid, const ReportSummary& summary, const CellSet& undeclared) {
  Template row_template(file("row.mustache"));
  std::string html;
  for (std::size_t i = 0; i < grid.rows.size(); ++i) {
    const GridRow& row = grid.rows[i];
    List cells;
    std::size_t next = 0;
    // One element for a stretch of gaps keeps a diagonal grid's size linear.
    const auto skip_to = [&](std::size_t column) {
      for (; next < column; next += std::min(column - next, widest_span)) {
        cells.emplace_back(Object{{"gap", number(std::min(column - next, widest_span))}});
      }
    };
    for (const auto& [column, cell] : row.cells) {
      skip_to(column);
      cells.push_back(cell_data(*cell, summary, undeclared.contains(cell)));
      ++next;
    }
    skip_to(grid.columns.size());
    html += row_template.render(
        Object{{"opens", i == 0 || !same_group(grid.rows[i - 1], row)},
               {"closes", i + 1 == grid.rows.size() || !same_group(row, grid.rows[i + 1])},
               {"extension", text(row.info.recipe)},
               {"built_with", text(row.info.built_with)},
               {"width", number(grid.columns.size() + 1)},
               {"name", text(row.info.name)},
               {"short_name", text(short_name(row.info))},
               {"ref", text(contains(row.info.name, row.info.ref) ? "" : row.info.ref)},
               {"cells", cells}});
  }
  return html;
}

Data remark_data(const Remark& remark, bool with_evidence) {
  const Cause* cause = with_evidence ? remark.cause : nullptr;
  Strings evidence;
  if (cause != nullptr) {
    for (const std::string& fact : leading_evidence(remark)) {
      evidence.push_back(shortened(printable_line(fact), longest_on_page / 2));
    }
  }
  return Object{{"cell", text(remark.cells[0]->id)},
                {"link", link(*remark.cells[0])},
                {"others", text(other_cells(remark))},
                {"remark", text(shortened(printable_line(remark.text), longest_on_page))},
                {"evidence", text_list(evidence)},
                {"fix", text(cause != nullptr ? cause->fix : "")}};
}

enum class Heading { cause, warning, state };

void add_section(List& sections, std::string_view title, Heading heading, const std::vector<Topic>& topics) {
  List cards;
  for (const Topic& topic : topics) {
    List remarks;
    for (const Remark& remark : topic.remarks | std::views::take(remarks_on_page)) {
      remarks.push_back(remark_data(remark, remarks.empty()));
    }
    const bool warning = heading == Heading::warning;
    cards.emplace_back(Object{
        {"id", text(topic.id)},
        {"word",
         text(heading == Heading::state ? topic.id
                                        : cause_word(parse_cause_id(topic.id).value_or(CauseId::unknown)))},
        {"filterable", heading == Heading::cause},
        {"state", text(warning ? "warning" : to_string(topic.state))},
        {"shape", text(warning ? "!" : shape(topic.state))},
        {"tally", text(cell_count_text(topic))},
        {"meaning", text(warning ? "" : topic.meaning)},
        {"remarks", remarks},
        {"rest", text(cells_beyond(topic, remarks_on_page))}});
  }
  if (!cards.empty()) sections.emplace_back(Object{{"title", text(title)}, {"topics", cards}});
}

Data sections(const ReportSummary& summary) {
  List list;
  add_section(list, "Causes", Heading::cause, summary.causes);
  add_section(list, "Unexpected passes", Heading::state, summary.unexpected_passes);
  add_section(list, "Warnings", Heading::warning, summary.warnings);
  add_section(list, "Without a verdict", Heading::state, summary.without_verdict);
  return list;
}

/// Every state, since a cell's history may hold one that the grid does not.
Data states(const ReportSummary& summary, std::size_t undeclared) {
  const std::map<State, std::size_t> counts(summary.states.begin(), summary.states.end());
  List list;
  for (const State state : all_states) {
    list.emplace_back(Object{{"state", text(to_string(state))},
                             {"shape", text(shape(state))},
                             {"meaning", text(state_meaning(state))},
                             {"count", counts.contains(state) ? number(counts.at(state)) : Data(false)}});
  }
  list.emplace_back(Object{{"state", "undeclared"},
                           {"shape", text(shape(State::fail))},
                           {"meaning", "It fails, on a torch that the package's metadata rules out."},
                           {"count", undeclared > 0 ? number(undeclared) : Data(false)}});
  return list;
}

List labelled(const std::vector<LabelledText>& texts) {
  List list;
  for (const auto& [label, value] : texts)
    list.emplace_back(Object{{"label", text(label)}, {"value", text(value)}});
  return list;
}

Data break_list(const RunInfo& run, const std::vector<Break>& breaks) {
  if (breaks.empty()) return {false};
  List items;
  for (const Break& one : breaks | std::views::take(breaks_on_page)) {
    const Cell& cell = *one.cells[0];
    items.emplace_back(Object{{"title", text(one.title)},
                              {"word", text(cause_word(one.cause))},
                              {"open", items.size() < open_breaks && run.id != 0 && !one.facts.empty()},
                              {"cell", text(cell.id)},
                              {"link", link(cell)},
                              {"others", text(other_cells(one.cells))},
                              {"why", text(shortened(printable_line(failure_text(cell)), longest_on_page))},
                              {"facts", labelled(one.facts)},
                              {"commands", labelled(break_commands(run, cell))}});
  }
  const std::size_t rest = breaks.size() - items.size();
  return Object{{"heading", text(breaks_title)},
                {"items", items},
                {"rest", text(rest == 0 ? "" : fmt::format("and {} more, which the grid shows", rest))}};
}

Data marks(const ReportSummary& summary) {
  List list;
  for (const auto& [mark, count] : summary.marks) {
    list.emplace_back(Object{
        {"mark", text(mark->id)},
        {"meaning", text(mark->id == "warning" ? "It has a warning, which its cell names." : mark->meaning)},
        {"count", number(count)}});
  }
  return list;
}

Data covers(const Run& run) {
  List cards;
  for (const CoverText& cover : describe_covers(run)) {
    List builds;
    for (const auto& [row, columns] : cover.lines)
      builds.emplace_back(Object{{"row", text(row)}, {"on", text(columns)}});
    cards.emplace_back(Object{{"headline", text(cover.headline)}, {"builds", builds}});
  }
  return cards.empty() ? Data(false) : Data(Object{{"title", text(covers_title)}, {"cards", cards}});
}

Data coverage(const Run& run) {
  List cards;
  for (const auto& [builds, facts] : describe_coverage(run))
    cards.emplace_back(Object{{"builds", text(builds)}, {"facts", text_list(facts)}});
  return cards.empty() ? Data(false) : Data(Object{{"cards", cards}});
}

Data packages_by_gpu(const Run& run) {
  const GpuTable table = gpu_table(run);
  List headings;
  for (const Gpu& gpu : table.gpus)
    headings.emplace_back(Object{{"gpu", text(gpu.name)}, {"architecture", text(gpu.architecture)}});
  List rows;
  for (const GpuTable::Row& row : table.rows) {
    List answers;
    for (const auto& [state, word] : row.answers)
      answers.emplace_back(
          Object{{"state", text(to_string(state))}, {"shape", text(shape(state))}, {"word", text(word)}});
    rows.emplace_back(Object{{"package", text(row.name)}, {"answers", answers}});
  }
  return rows.empty()
             ? Data(false)
             : Data(Object{{"title", text(gpu_table_title)}, {"headings", headings}, {"rows", rows}});
}

/// Lists the GPUs that the reader can choose from. False if no build has GPU code.
Data gpus(const Run& run) {
  if (std::ranges::none_of(run.cells, [](const Cell& cell) { return cell.torch_gpu || cell.gpu; }))
    return {false};
  List list;
  for (const Gpu& gpu : known_gpus())
    list.emplace_back(Object{{"architecture", text(gpu.architecture)},
                             {"driver", text(driver_for_gpus({gpu}))},
                             {"gpu", text(MachineSpec{.gpus = {gpu}}.text())}});
  return Object{{"choices", list}};
}

Data torches(const ReportGrid& grid) {
  List list;
  for (const GridColumn& column : grid.columns) {
    list.emplace_back(Object{{"torch", text(column.torch)},
                             {"python", text(column.python)},
                             {"several_pythons", grid.several_pythons}});
  }
  return list;
}

/// The summary of all cells but the `undeclared` ones, which get a sentence of their own.
ReportSummary summary_without(const Run& run, ReportGrid grid, const CellSet& undeclared) {
  std::erase_if(grid.cells, [&](const Cell* cell) { return undeclared.contains(cell); });
  return summarize(run, grid);
}

std::string render(const Run& run) {
  const ReportGrid grid = arrange(run, VersionOrder::newest_first);
  const CellSet undeclared = undeclared_failures(run, grid);
  const ReportSummary summary = summary_without(run, grid, undeclared);
  const std::vector<Break> breaks =
      run.info.id == 0 ? breaks_of_check(grid, undeclared) : breaks_of_run(run.info, grid.cells);
  std::string counts = breaks.empty() ? "" : summary.verdict;
  if (!undeclared.empty()) {
    counts += fmt::format(" {} more {} on a torch that the package rules out.", undeclared.size(),
                          undeclared.size() == 1 ? "fails" : "fail");
  }
  const char* outcome = summary.outcome == RunOutcome::unexpected   ? "unexpected"
                        : summary.outcome == RunOutcome::incomplete ? "incomplete"
                                                                    : "as-expected";
  Object page{{"name", text(run.info.name)},
              {"verdict", text(breaks.empty() ? summary.verdict : breaks_headline(run.info, breaks))},
              {"counts", text(trim(counts))},
              {"breaks", break_list(run.info, breaks)},
              {"nights", nights_table(run, grid)},
              {"crowded", grid.columns.size() > columns_with_room},
              {"lock_options", text(lock_options(run.info))},
              {"run_options", text(run_options(run.info))},
              {"outcome", outcome},
              {"columns", number(grid.columns.size())},
              {"static", summary.nothing_ran},
              {"caption", text(join(summary.caption, " · "))},
              {"host", text(run.info.host)},
              {"version", text(run.info.version)},
              {"run_warnings", text_list(run.info.warnings)},
              {"states", states(summary, undeclared.size())},
              {"marks", marks(summary)},
              {"torches", torches(grid)},
              {"gpus", gpus(run)},
              {"heading_rows", heading_rows(grid)},
              {"covers", covers(run)},
              {"coverage", coverage(run)},
              {"by_gpu", packages_by_gpu(run)},
              {"machine", text(run.info.machine.text())},
              {"sections", sections(summary)},
              {"styles", file("theme.css") + file("page.css") + file("grid.css") + file("nights.css") +
                             file("panel.css")},
              {"script", file("details.js") + file("panel.js") + file("advice.js") + file("grid.js") +
                             file("page.js")}};
  page.emplace("body", table_body(grid, summary, undeclared));
  page.emplace("details", packed_details(run, grid));
  return Template(file("page.mustache")).render(page);
}

}  // namespace
}  // namespace page

std::string html_report(const Run& run) { return page::render(run); }

}  // namespace matrix
