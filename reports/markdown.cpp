#include <fmt/format.h>

#include <ranges>

#include "reports/breaks.hpp"
#include "reports/covers.hpp"
#include "reports/markdown_text.hpp"
#include "reports/printable.hpp"
#include "reports/reports.hpp"
#include "reports/summary.hpp"

namespace matrix {
namespace {

using markdown::code;
using markdown::LimitedText;
using markdown::literal;

// GitHub drops a step's summary whole if it passes 1 MiB.
constexpr std::size_t grid_budget = 600'000;
constexpr std::size_t list_budget = 60'000;
constexpr std::size_t columns_a_table = 10;
constexpr std::size_t remarks_in_summary = 5;

std::string table_head(const ReportGrid& grid, const Band& band) {
  std::string head = "\n| torch |";
  std::string rule = "|:--|";
  for (std::size_t i = band.first; i < band.end; ++i) {
    const GridColumn& column = grid.columns[i];
    head += " " + literal(column.version);
    if (grid.several_builds) head += "<br>" + literal(column.build);
    if (grid.several_pythons) head += "<br>Python " + literal(column.python);
    head += " |";
    rule += ":--|";
  }
  return head + "\n" + rule + "\n";
}

std::string cell_text(const Cell& cell, const ReportSummary& summary) {
  const std::string fact = fmt::format("{} {}", shape(cell.state), literal(cell_word(cell)));
  std::string text = fact;
  if (!is_verdict(cell.state)) text = "*" + fact + "*";
  if (is_failure(cell.state) || cell.unexpected) text = "**" + fact + "**";
  const std::string signs = summary.signs(cell);
  return signs.empty() ? text : fmt::format("{} `{}`", text, signs);
}

std::string tables(const ReportGrid& grid, const ReportSummary& summary) {
  LimitedText section(grid_budget);
  for (const Band& band :
       cut_into_bands(grid, std::vector<std::size_t>(grid.columns.size(), 1), columns_a_table)) {
    section.add(table_head(grid, band));
    for (const auto& [row, cells] : band.rows) {
      Strings texts(band.end - band.first);
      for (const auto& [column, cell] : cells) texts[column - band.first] = cell_text(*cell, summary);
      section.add(fmt::format("| {} | {} |\n", code(grid.rows[row].info.name), join(texts, " | ")));
    }
  }
  Strings legend;
  for (const auto& [mark, count] : summary.marks)
    legend.push_back(fmt::format("`{}` {} {}", mark->sign, count, mark->label()));
  return section.text() + (legend.empty() ? "" : "\n" + join(legend, " · ") + "\n");
}

std::string cover_list(const Run& run) {
  LimitedText section(list_budget);
  for (const CoverText& cover : describe_covers(run)) {
    section.add(fmt::format("\n#### {}\n\n", literal(cover.headline)));
    for (const auto& [row, columns] : cover.lines)
      section.add(fmt::format("- {} on {}\n", code(row), literal(columns)));
  }
  return section.text().empty() ? "" : fmt::format("\n### {}\n{}", covers_title, section.text());
}

std::string topic_list(std::string_view title, const std::vector<Topic>& topics, bool with_meanings = true) {
  if (topics.empty()) return "";
  LimitedText section(list_budget);
  for (const Topic& topic : topics) {
    section.add(fmt::format("\n#### {} ({})\n\n", literal(topic.id), cell_count_text(topic)));
    if (with_meanings && !topic.meaning.empty()) section.add(literal(topic.meaning) + "\n\n");
    for (const Remark& remark : topic.remarks | std::views::take(remarks_in_summary)) {
      std::string item = trim(fmt::format("- Cell {} {}", code(remark.cells[0]->id), other_cells(remark)));
      if (!remark.text.empty()) item += ": " + literal(remark.text);
      if (&remark == topic.remarks.data() && remark.cause != nullptr && !remark.cause->fix.empty()) {
        item += "<br>**Fix:** " + literal(remark.cause->fix);
      }
      section.add(item + "\n");
    }
    if (const std::string rest = cells_beyond(topic, remarks_in_summary); !rest.empty())
      section.add("- " + rest + "\n");
  }
  return fmt::format("\n### {}\n{}", title, section.text());
}

std::string break_list(const RunInfo& run, const std::vector<Break>& breaks) {
  if (breaks.empty()) return "";
  LimitedText section(list_budget);
  for (const Break& one : breaks) {
    const Cell& cell = *one.cells[0];
    std::string text = fmt::format("\n#### {}: {}\n\n", literal(one.title), cause_word(one.cause));
    text += trim(fmt::format("- Cell {} {}", code(cell.id), other_cells(one.cells))) + "\n";
    for (const auto& [label, fact] : one.facts) text += fmt::format("- **{}:** {}\n", label, literal(fact));
    // Nothing can end an indented block from inside.
    for (const auto& [label, command] : break_commands(run, cell))
      text += fmt::format("\n{}:\n\n    {}\n", label, printable_line(command));
    section.add(text);
  }
  return fmt::format("\n### {}\n{}", breaks_title, section.text());
}

}  // namespace

std::string markdown_report(const Run& run) {
  const ReportGrid grid = arrange(run);
  const ReportSummary summary = summarize(run, grid);
  Strings facts;
  for (const auto& [state, count] : summary.states) {
    facts.push_back(fmt::format("{} {} {}", shape(state), count, to_string(state)));
  }
  if (!facts.empty()) {
    for (const std::string& part : summary.caption) facts.push_back(literal(part));
  }
  const std::vector<Break> breaks =
      run.info.id != 0 ? breaks_of_run(run.info, grid.cells) : std::vector<Break>();
  const std::string lead =
      breaks.empty()
          ? fmt::format("**{}**", summary.verdict)
          : fmt::format("**{}**\n\n{}", literal(breaks_headline(run.info, breaks)), summary.verdict);
  LimitedText head(list_budget);
  head.add(fmt::format("## {}\n\n{}\n\n{}\n", literal(run.info.name.empty() ? "matrix" : run.info.name), lead,
                       join(facts, " · ")));
  for (const std::string& warning : run.info.warnings)
    head.add(fmt::format("\n> **Warning:** {}\n", literal(warning)));
  return head.text() + break_list(run.info, breaks) + tables(grid, summary) + cover_list(run) +
         topic_list("Causes", summary.causes) + topic_list("Unexpected passes", summary.unexpected_passes) +
         topic_list("Warnings", summary.warnings, false) +
         topic_list("Without a verdict", summary.without_verdict);
}

}  // namespace matrix
