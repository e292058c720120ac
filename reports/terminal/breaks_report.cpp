#include "reports/terminal/breaks_report.hpp"

#include <fmt/format.h>

#include <ranges>

#include "reports/words.hpp"

namespace matrix {

void write_labelled(Screen& screen, const std::vector<LabelledText>& facts) {
  for (const auto& [label, text] : facts)
    screen.paragraph(2, {text}, {fmt::format("{:<15}", lower(std::string(label)) + ':'), TextStyle::bold});
}

void write_breaks(Screen& screen, const RunInfo& run, const std::vector<Break>& breaks) {
  constexpr std::size_t shown = 8;
  for (const Break& one : breaks | std::views::take(shown)) {
    const Cell& cell = *one.cells[0];
    screen.gap();
    screen.paragraph(0, {fmt::format("{}: {}", one.title, cause_word(one.cause)), TextStyle::bold_red});
    screen.line(2, {{cell.id, TextStyle::cyan}, {" " + other_cells(one.cells), TextStyle::faint}});
    write_labelled(screen, one.facts);
    for (const auto& [label, command] : break_commands(run, cell)) {
      screen.paragraph(2, {fmt::format("{}:", label)});
      screen.whole(4, command);
    }
  }
  if (breaks.size() <= shown) return;
  screen.gap();
  screen.paragraph(0,
                   {fmt::format("and {}, which --json has", counted(breaks.size() - shown, "earlier break")),
                    TextStyle::faint});
}

}  // namespace matrix
