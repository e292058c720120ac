#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "reports/comparison/outline.hpp"
#include "reports/comparison/reports.hpp"
#include "reports/printable.hpp"
#include "reports/terminal/screen.hpp"

namespace matrix {
namespace {

constexpr std::size_t groups_in_terminal = 6;

/// Writes the facts side by side if they fit, and otherwise each value on a line of its own.
void write_builds(Screen& screen, const TorchComparison& comparison) {
  std::vector<FactRow> rows = fact_rows(comparison);
  if (rows.empty()) return;
  Strings names;
  for (const ComparedTorch& torch : comparison.torches) names.push_back(printable_line(torch.name));
  rows.insert(rows.begin(), {"torch", names, true});
  std::size_t label = 0;
  for (const FactRow& row : rows) label = std::max(label, row.label.size() + 2);
  const std::size_t room =
      (std::min<std::size_t>(screen.width(), 1000) - std::min(label, screen.width())) / names.size();
  std::vector<std::size_t> widths(names.size());
  for (const FactRow& row : rows) {
    for (std::size_t i = 0; i < names.size(); ++i)
      widths[i] = std::min(room, std::max(widths[i], display_width(printable_line(row.values[i])) + 2));
  }
  screen.gap();
  for (const FactRow& row : rows) {
    const TextStyle style = &row == rows.data() ? TextStyle::bold
                            : row.differs       ? TextStyle::plain
                                                : TextStyle::faint;
    std::vector<Span> line{{fmt::format("{:<{}}", row.label, label), TextStyle::faint}};
    for (std::size_t i = 0; i < names.size(); ++i) {
      const std::string value = printable_line(row.values[i]);
      if (display_width(value) + 2 <= widths[i])
        line.push_back({value + std::string(widths[i] - display_width(value), ' '), style});
    }
    if (line.size() > names.size()) {
      screen.line(0, line);
    } else if (!row.differs) {
      screen.paragraph(0, {"in each: " + row.values.front(), style}, line.front());
    } else if (&row != rows.data()) {
      for (std::size_t i = 0; i < names.size(); ++i)
        screen.paragraph(0, {fmt::format("{}: {}", names[i], row.values[i]), style},
                         i == 0 ? line.front() : Span{std::string(label, ' ')});
    } else {
      screen.paragraph(0, {join(names, ", "), style}, line.front());
    }
  }
}

void write_affected(Screen& screen, const PackageSection& section) {
  screen.gap();
  screen.paragraph(0, {section.title, TextStyle::bold});
  for (const ChangeGroup& group : section.groups) {
    screen.paragraph(
        2, {shortened(printable_line(group.first->change), 3 * std::min<std::size_t>(screen.width(), 200))},
        {to_string(group.first->cause) + ": ", section.is_broken ? TextStyle::bold_red : TextStyle::yellow});
    for (const AffectedPackage* package : group.packages) {
      screen.line(4, {{package->extension, TextStyle::cyan},
                      {fmt::format("  {}", declared_text(*package)),
                       package->declared ? TextStyle::plain : TextStyle::faint}});
      if (screen.brief() && section.groups.size() + group.packages.size() > 2) continue;
      screen.paragraph(6, {package->summary});
      if (screen.brief()) continue;
      for (const std::string& fact : package->evidence) screen.item(6, {fact, TextStyle::faint});
    }
  }
}

void write_difference(Screen& screen, const Difference& difference) {
  screen.paragraph(
      2, {difference.summary},
      {to_string(difference.cause) + ": ", difference.affects_cpu ? TextStyle::bold_red : TextStyle::yellow});
  const std::size_t shown = screen.brief() ? 4 : 40;
  const bool is_long = difference.details.size() > shown;
  if (!difference.groups.empty() && (is_long || difference.cause == CauseId::borrowed_symbol))
    screen.paragraph(
        4, {groups_text(difference, screen.brief() ? groups_in_terminal : shown), TextStyle::faint});
  // The summary names each of these.
  if (difference.groups.empty() && difference.cause == CauseId::missing_library) return;
  if (is_long && screen.brief()) return;
  for (const std::string& detail : difference.details | std::views::take(shown))
    screen.item(4, {detail, TextStyle::faint});
}

}  // namespace

std::string comparison_report(const TorchComparison& comparison, const Terminal& terminal) {
  Screen screen(terminal);
  screen.paragraph(0, {comparison.summary, comparison.breaks_something()   ? TextStyle::bold_red
                                           : comparison.not_judged.empty() ? TextStyle::bold
                                                                           : TextStyle::yellow});
  screen.paragraph(0, {comparison_caption(comparison), TextStyle::faint});
  for (const std::string& warning : comparison.warnings)
    screen.paragraph(0, {warning}, {"warning: ", TextStyle::yellow});
  for (const PackageSection& section : package_sections(comparison)) write_affected(screen, section);
  screen.gap();
  if (!comparison.not_judged.empty()) screen.paragraph(0, {"Not judged", TextStyle::yellow});
  for (const std::string& line : comparison.not_judged) screen.item(2, {line});
  screen.gap();
  for (const auto& [title, names] : other_packages(comparison)) {
    const bool is_named = !screen.brief() || names->size() <= groups_in_terminal;
    screen.paragraph(0, {is_named ? title + ": " + join(*names, ", ") : title});
  }
  write_builds(screen, comparison);
  bool is_cut = false;
  for (const DifferenceSection& section : difference_sections(comparison)) {
    screen.gap();
    screen.paragraph(0, {section.title, TextStyle::bold});
    for (const Difference* difference : section.differences) {
      write_difference(screen, *difference);
      is_cut = is_cut || difference->details.size() > (screen.brief() ? 4U : 40U);
    }
  }
  screen.gap();
  if (!screen.brief()) {
    screen.paragraph(0, {"Not checked", TextStyle::bold});
    for (const std::string& limit : comparison.not_checked) screen.item(2, {limit});
    screen.gap();
  }
  if (is_cut || (screen.brief() && comparison.has_packages)) {
    screen.paragraph(
        0, {screen.brief() ? "--verbose shows more of each list and the evidence; --json has all of it."
                           : "--json has each list in full.",
            TextStyle::faint});
  }
  return screen.take();
}

}  // namespace matrix
