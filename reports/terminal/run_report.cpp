#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "reports/coverage.hpp"
#include "reports/covers.hpp"
#include "reports/printable.hpp"
#include "reports/summary.hpp"
#include "reports/terminal/breaks_report.hpp"
#include "reports/terminal/gpu_report.hpp"
#include "reports/terminal/screen.hpp"

namespace matrix {
namespace {

constexpr std::size_t gutter = 2;
constexpr std::size_t remarks_shown = 3;
/// More remarks are shown for failed builds and cells without a verdict, since each needs its own fix.
constexpr std::size_t errors_shown = 12;
constexpr std::size_t symbols_shown = 40;
constexpr std::size_t longest_remark = 600;

/// Writes the grid in as many bands of columns as the width calls for.
class GridWriter {
 public:
  GridWriter(Screen& screen, const ReportGrid& grid, const ReportSummary& summary)
      : screen_(screen), grid_(grid), summary_(summary) {
    for (const GridRow& row : grid.rows) {
      const std::size_t width = display_width(printable_line(row.info.name));
      if (width <= screen.width() * 2 / 5) label_width_ = std::max(label_width_, width);
    }
    for (const GridColumn& column : grid.columns) {
      widths_.push_back(std::max({display_width(printable_line(column.version)),
                                  grid.several_builds ? display_width(printable_line(column.build)) : 0,
                                  grid.several_pythons ? display_width(printable_line(column.python)) : 0}));
    }
    for (const GridRow& row : grid.rows) {
      for (const auto& [column, cell] : row.cells) {
        widths_[column] = std::max(widths_[column], display_width(fact(*cell) + signs(*cell)));
      }
    }
    for (std::size_t& width : widths_) width = std::min(width + gutter, screen.width() - label_width_);
  }

  void write() {
    for (const Band& band : cut_into_bands(grid_, widths_, screen_.width() - label_width_)) {
      screen_.gap();
      write_heading(band, "torch", &GridColumn::version);
      if (grid_.several_builds) write_heading(band, "", &GridColumn::build);
      if (grid_.several_pythons) write_heading(band, "Python", &GridColumn::python);
      for (const auto& [row, cells] : band.rows) write_row(band, grid_.rows[row].info.name, cells);
    }
  }

 private:
  static std::string fact(const Cell& cell) {
    return printable_line(fmt::format("{} {}", shape(cell.state), cell_word(cell)));
  }

  std::string signs(const Cell& cell) const {
    const std::string text = summary_.signs(cell);
    return text.empty() ? text : " [" + text + "]";
  }

  /// Adds a column's spans to a line, cut or padded to its width.
  void add(std::vector<Span>& line, std::size_t column, Span main, Span aside = {}) const {
    const std::size_t room = widths_[column] - gutter;
    if (display_width(aside.text) + 4 > room) aside.text.clear();
    main.text = shortened(main.text, room - display_width(aside.text));
    const std::size_t padding = room - display_width(main.text + aside.text);
    line.insert(line.end(), {{std::string(gutter, ' ')}, main, aside, {std::string(padding, ' ')}});
  }

  void write_heading(const Band& band, std::string_view label, std::string GridColumn::* level) {
    std::vector<Span> line{{fmt::format("{:>{}}", label, label_width_), TextStyle::faint}};
    for (std::size_t column = band.first; column < band.end; ++column) {
      add(line, column, {printable_line(grid_.columns[column].*level), TextStyle::bold});
    }
    screen_.line(0, line);
  }

  void write_row(const Band& band, const std::string& name, const std::vector<PlacedCell>& cells) {
    std::string label = printable_line(name);
    // Names differ at either end, so a long one takes lines of its own and is not cut.
    if (display_width(label) > label_width_) screen_.paragraph(0, {std::exchange(label, {})});
    std::vector<Span> line{{label + std::string(label_width_ - display_width(label), ' ')}};
    std::size_t next = band.first;
    for (const auto& [column, cell] : cells) {
      for (; next < column; ++next) add(line, next, {});
      add(line, column, {fact(*cell), cell->unexpected ? TextStyle::bold_red : style_of(cell->state)},
          {signs(*cell), TextStyle::faint});
      next = column + 1;
    }
    screen_.line(0, line);
  }

  Screen& screen_;
  const ReportGrid& grid_;
  const ReportSummary& summary_;
  std::size_t label_width_ = std::string_view("Python").size();
  std::vector<std::size_t> widths_;
};

void write_head(Screen& screen, const RunInfo& info, const ReportSummary& summary) {
  const TextStyle style = summary.outcome == RunOutcome::unexpected   ? TextStyle::bold_red
                          : summary.outcome == RunOutcome::incomplete ? TextStyle::yellow
                                                                      : TextStyle::bold;
  screen.paragraph(0, {summary.verdict, style});
  std::vector<Span> counts;
  counts.reserve(summary.states.size());
  for (const auto& [state, count] : summary.states) {
    counts.push_back(
        {fmt::format("{}{} {} {}", counts.empty() ? "" : "   ", shape(state), count, to_string(state)),
         style_of(state)});
  }
  if (!screen.brief() || counts.size() > 1) screen.line(0, counts);
  Strings caption = summary.caption;
  if (!info.name.empty()) caption.insert(caption.begin(), info.name);
  screen.paragraph(0, {join(caption, ", "), TextStyle::faint});
  screen.paragraph(0, {info.machine.text(), TextStyle::faint}, {"machine: ", TextStyle::faint});
  for (const std::string& warning : info.warnings)
    screen.paragraph(0, {warning}, {"warning: ", TextStyle::yellow});
}

void write_legend(Screen& screen, const ReportSummary& summary) {
  std::vector<Span> legend;
  legend.reserve(summary.marks.size());
  for (const auto& [mark, count] : summary.marks) {
    legend.push_back(
        {fmt::format("{}[{}] {} {}", legend.empty() ? "" : "   ", mark->sign, count, mark->label()),
         TextStyle::faint});
  }
  screen.gap();
  screen.line(0, legend);
}

void write_remark(Screen& screen, const Remark& remark, bool with_evidence) {
  const Cell& cell = *remark.cells[0];
  screen.line(2, {{cell.id, TextStyle::cyan}, {" " + other_cells(remark), TextStyle::faint}});
  screen.paragraph(4, {shortened(printable(remark.text), longest_remark)});
  if (with_evidence && remark.cause != nullptr) {
    // A brief report shows evidence only where no rule fits. Lines are not cut, since the names of functions
    // may differ only at their ends.
    for (const std::string& fact : screen.brief() ? leading_evidence(remark) : remark.cause->evidence) {
      if (!screen.brief() || remark.cause->id == CauseId::unknown)
        screen.item(4, {printable_line(fact), TextStyle::faint});
    }
    screen.fix(4, *remark.cause);
  }
  // A fix that was checked is for its own cell's package and torch.
  Strings commands{with_evidence && remark.cause != nullptr ? remark.cause->command : "", ""};
  for (const Cell* other : remark.cells) {
    if (!other->cause || remark.cause == nullptr || other->cause->summary != remark.cause->summary ||
        contains(commands, other->cause->command))
      continue;
    commands.push_back(other->cause->command);
    if (other != &cell) screen.line(4, {{other->id, TextStyle::cyan}});
    screen.fix(4, *other->cause);
  }
  if (cell.state == State::build_failed || cell.state == State::error) screen.path(4, "log: ", cell.log);
}

void write_topic(Screen& screen, const Topic& topic, const Span& heading, std::string_view meaning) {
  screen.gap();
  screen.line(0, {heading, {"  " + cell_count_text(topic)}});
  if (!screen.brief()) screen.paragraph(2, {std::string(meaning), TextStyle::faint});
  const bool errors = topic.state == State::build_failed || !is_verdict(topic.state);
  const std::size_t shown = errors ? errors_shown : remarks_shown;
  for (const Remark& remark : topic.remarks | std::views::take(shown)) {
    write_remark(screen, remark, &remark == topic.remarks.data() && !errors);
  }
  screen.paragraph(2, {cells_beyond(topic, shown), TextStyle::faint});
}

void write_warnings(Screen& screen, const std::vector<Topic>& warnings) {
  screen.gap();
  for (const Topic& topic : warnings) {
    if (!screen.brief()) {
      write_topic(screen, topic, {"warning: " + topic.id, TextStyle::yellow}, "");
      continue;
    }
    // Each of these remarks is about other lines of code, so the first cannot stand for the rest.
    if (topic.id == to_string(CauseId::python_api) && topic.remarks.size() > 1) {
      write_topic(screen, topic, {"warning: " + topic.id, TextStyle::yellow}, "");
      continue;
    }
    const Remark& first = topic.remarks.front();
    const std::size_t same = first.cells.size();
    const std::string others = same > 1 ? " and " + counted(same - 1, "more cell") : "";
    const std::string rest = topic.cells > same ? fmt::format(" --verbose has those of {}.",
                                                              counted(topic.cells - same, "more cell"))
                                                : "";
    screen.paragraph(0,
                     {fmt::format("{} in {}{}: {}{}", topic.id, first.cells[0]->id, others,
                                  shortened(printable(first.text), longest_remark), rest)},
                     {"warning: ", TextStyle::yellow});
  }
}

/// What a static check adds to its grid.
void write_needs(Screen& screen, const RunInfo& info) {
  for (const RowInfo& row : info.rows) {
    if (row.needs.empty()) continue;
    screen.gap();
    screen.paragraph(0, {row.name + " needs:", TextStyle::bold});
    for (const auto& [what, value] : row.needs) screen.paragraph(2, {value}, {fmt::format("{:<13}", what)});
    for (const auto& [binary, symbols] : row.unstable) {
      screen.paragraph(2, {fmt::format("{} takes {} from outside the stable ABI:", binary,
                                       counted(symbols.size(), "symbol"))});
      for (const std::string& symbol : symbols | std::views::take(symbols_shown))
        screen.item(4, {symbol, TextStyle::faint});
      if (symbols.size() > symbols_shown)
        screen.paragraph(4, {fmt::format("and {} more, which --json has", symbols.size() - symbols_shown),
                             TextStyle::faint});
    }
  }
  if (info.not_checked.empty()) return;
  screen.gap();
  screen.paragraph(0, {"Not checked:", TextStyle::bold});
  for (const std::string& limit : info.not_checked) screen.paragraph(2, {limit});
}

void write_covers(Screen& screen, const Run& run) {
  for (const CoverText& cover : describe_covers(run)) {
    screen.gap();
    screen.paragraph(0, {cover.headline, TextStyle::bold});
    for (const auto& [row, columns] : cover.lines)
      screen.paragraph(2, {fmt::format("{} on {}", row, columns)});
  }
}

void write_coverage(Screen& screen, const Run& run) {
  const std::vector<CoverageText> texts = describe_coverage(run);
  if (texts.empty()) return;
  screen.gap();
  screen.paragraph(0, {"GPU code", TextStyle::bold});
  for (const auto& [builds, facts] : texts)
    screen.paragraph(2, {fmt::format("{}: {}", builds, join(facts, "; "))});
}

Span state_heading(const Topic& topic, TextStyle style) {
  return {fmt::format("{} {}", shape(topic.state), topic.id), style};
}

}  // namespace

std::string fixes_report(const Run& shown, const Run& run, const Terminal& terminal) {
  std::vector<Remark> remarks;
  for (std::size_t i = 0; i < std::min(shown.cells.size(), run.cells.size()); ++i) {
    const std::optional<Cause>& before = shown.cells[i].cause;
    const std::optional<Cause>& cause = run.cells[i].cause;
    if (!before || !before->fix.empty() || !cause) continue;
    auto same = std::ranges::find(remarks, cause->fix, &Remark::text);
    if (same == remarks.end()) same = remarks.insert(same, {cause->fix, &*cause});
    same->cells.push_back(&run.cells[i]);
  }
  Screen screen(terminal);
  for (const Remark& remark : remarks) {
    screen.gap();
    screen.line(0, {{remark.cells[0]->id, TextStyle::cyan}, {" " + other_cells(remark), TextStyle::faint}});
    screen.fix(2, *remark.cause);
  }
  return '\n' + screen.take();
}

std::string text_report(const Run& run, const Terminal& terminal) {
  const ReportGrid grid = arrange(run);
  const ReportSummary summary = summarize(run, grid);
  Screen screen(terminal);
  write_head(screen, run.info, summary);
  GridWriter(screen, grid, summary).write();
  write_legend(screen, summary);
  if (run.nights.size() > 1) write_breaks(screen, run.info, breaks_of_run(run.info, grid.cells));
  write_gpu_table(screen, run);
  write_covers(screen, run);
  for (const Topic& topic : summary.causes) {
    write_topic(screen, topic, state_heading(topic, TextStyle::bold_red), topic.meaning);
  }
  for (const Topic& topic : summary.unexpected_passes)
    write_topic(screen, topic, state_heading(topic, TextStyle::bold_red), "");
  write_warnings(screen, summary.warnings);
  for (const Topic& topic : summary.without_verdict) {
    write_topic(screen, topic, state_heading(topic, TextStyle::yellow), state_meaning(topic.state));
  }
  write_coverage(screen, run);
  if (!screen.brief()) write_needs(screen, run.info);
  screen.gap();
  if (screen.brief() && summary.nothing_ran)
    screen.paragraph(0, {"--verbose shows the evidence, what each extension needs, and what was not checked.",
                         TextStyle::faint});
  if (run.info.id != 0 && summary.next != nullptr) {
    screen.paragraph(0, {"For a cell's probes, evidence and log:"});
    screen.command(2, cell_command("show", *summary.next));
  }
  return screen.take();
}

}  // namespace matrix
