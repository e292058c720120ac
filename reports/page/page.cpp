
#include <algorithm>
#include <kainjow/mustache.hpp>
#include <ranges>

#include "gpu/drivers.hpp"
#include "gpu/names.hpp"
#include "reports/coverage.hpp"
#include "reports/covers.hpp"
#include "reports/gpu_table.hpp"
#include "reports/page/details.hpp"
#include "reports/printable.hpp"
#include "reports/reports.hpp"
#include "reports/summary.hpp"
#include "text/embedded.hpp"

namespace matrix {

const EmbeddedFiles& page_files();

namespace {

using Data = kainjow::mustache::data;
using List = kainjow::mustache::list;
using Object = kainjow::mustache::object;
using Template = kainjow::mustache::mustache;

constexpr std::size_t remarks_on_page = 4;
constexpr std::size_t longest_on_page = 600;
/// Browsers take no larger `colspan`.
constexpr std::size_t widest_span = 1000;

std::string file(std::string_view name) { return std::string(page_files().at(name)); }

/// Makes a template value, which is false for an empty text so that a template can test for it.
Data text(std::string_view bytes) { return bytes.empty() ? Data(false) : Data(printable_line(bytes)); }

Data number(std::size_t value) { return {std::to_string(value)}; }

Data text_list(const Strings& texts) {
  List list;
  for (const std::string& item : texts) list.push_back(text(item));
  return list;
}

/// The address of the page with this cell open.
Data link(const Cell& cell) { return "#cell=" + percent_encoded(printable_line(cell.id), "-._~/@="); }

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

Data cell_data(const Cell& cell, const ReportSummary& summary) {
  List marks;
  for (const auto& [mark, count] : summary.marks) {
    if (mark->applies(cell)) marks.emplace_back(Object{{"mark", text(mark->id)}});
  }
  return Object{{"state", text(to_string(cell.state))},
                {"shape", text(shape(cell.state))},
                {"word", text(cell_word(cell))},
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
std::string table_body(const ReportGrid& grid, const ReportSummary& summary) {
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
      cells.push_back(cell_data(*cell, summary));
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
    cards.emplace_back(Object{{"id", text(topic.id)},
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
Data states(const ReportSummary& summary) {
  const std::map<State, std::size_t> counts(summary.states.begin(), summary.states.end());
  List list;
  for (const State state : all_states) {
    list.emplace_back(Object{{"state", text(to_string(state))},
                             {"shape", text(shape(state))},
                             {"meaning", text(state_meaning(state))},
                             {"count", counts.contains(state) ? number(counts.at(state)) : Data(false)}});
  }
  return list;
}

Data marks(const ReportSummary& summary) {
  List list;
  for (const auto& [mark, count] : summary.marks) {
    list.emplace_back(
        Object{{"mark", text(mark->id)}, {"meaning", text(mark->meaning)}, {"count", number(count)}});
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

}  // namespace

std::string html_report(const Run& run) {
  const ReportGrid grid = arrange(run);
  const ReportSummary summary = summarize(run, grid);
  const char* outcome = summary.outcome == RunOutcome::unexpected   ? "unexpected"
                        : summary.outcome == RunOutcome::incomplete ? "incomplete"
                                                                    : "as-expected";
  Object page{{"name", text(run.info.name)},
              {"verdict", text(summary.verdict)},
              {"outcome", outcome},
              {"columns", number(grid.columns.size())},
              {"static", summary.nothing_ran},
              {"caption", text(join(summary.caption, " · "))},
              {"host", text(run.info.host)},
              {"version", text(run.info.version)},
              {"run_warnings", text_list(run.info.warnings)},
              {"states", states(summary)},
              {"marks", marks(summary)},
              {"torches", torches(grid)},
              {"gpus", gpus(run)},
              {"heading_rows", heading_rows(grid)},
              {"covers", covers(run)},
              {"coverage", coverage(run)},
              {"by_gpu", packages_by_gpu(run)},
              {"machine", text(run.info.machine.text())},
              {"sections", sections(summary)},
              {"styles", file("theme.css") + file("page.css") + file("grid.css") + file("panel.css")},
              {"script", file("details.js") + file("panel.js") + file("advice.js") + file("grid.js") +
                             file("page.js")}};
  page.emplace("body", table_body(grid, summary));
  page.emplace("details", packed_details(run, grid));
  return Template(file("page.mustache")).render(page);
}

}  // namespace matrix
