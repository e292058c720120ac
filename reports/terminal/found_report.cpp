#include <fmt/format.h>

#include <algorithm>

#include "model/found.hpp"
#include "reports/printable.hpp"
#include "reports/terminal/screen.hpp"

namespace matrix {
namespace {

constexpr std::size_t lines_shown = 10;

std::string spaced(const std::string& pin) { return replace_all(pin, "==", " "); }

/// Whether two rejections differ only in their torch, so that one line can report both.
bool is_alike(const Rejection& left, const Rejection& right) {
  return left.cause.id == right.cause.id && left.packages.front() != right.packages.front() &&
         std::equal(left.packages.begin() + 1, left.packages.end(), right.packages.begin() + 1,
                    right.packages.end());
}

/// A line for each stretch of torches that were passed over for one reason, with the words of the oldest.
Strings reasons(const std::vector<Rejection>& rejected) {
  Strings lines;
  for (std::size_t first = 0, end = 0; first < rejected.size(); first = end) {
    for (end = first + 1; end < rejected.size() && is_alike(rejected[first], rejected[end]);) ++end;
    const Rejection& last = rejected[end - 1];
    std::string subject = spaced(last.packages.front());
    if (end - first > 1)
      subject += " to " + rejected[first].packages.front().substr(std::string_view("torch==").size());
    for (std::size_t i = 1; i < last.packages.size(); ++i)
      subject += (i == 1 ? " with " : ", ") + spaced(last.packages[i]);
    append_once(lines, fmt::format("{}: {}{}", subject, last.cause.summary,
                                   last.cause.id == CauseId::unknown && !last.cause.evidence.empty()
                                       ? " " + last.cause.evidence.front()
                                       : ""));
  }
  return lines;
}

}  // namespace

std::string found_report(const Found& found, const Terminal& terminal) {
  Screen screen(terminal);
  screen.paragraph(0, {found.summary, found.found ? TextStyle::plain : TextStyle::bold_red});
  screen.gap();
  if (!found.command.empty()) screen.whole(2, found.command);
  if (found.nearest) {
    screen.paragraph(0, {fmt::format("The nearest set gives up {}:", found.nearest->dropped)});
    screen.gap();
    screen.whole(2, found.nearest->command);
  }
  screen.gap();
  for (const std::string& warning : found.warnings)
    screen.paragraph(0, {warning}, {"warning: ", TextStyle::yellow});
  const Strings lines = reasons(found.rejected);
  if (!lines.empty()) screen.paragraph(0, {"Passed over:", TextStyle::bold});
  for (std::size_t i = 0; i < std::min(lines.size(), lines_shown); ++i)
    screen.item(2, {shortened(lines[i], 3 * screen.width())});
  if (lines.size() > lines_shown)
    screen.paragraph(
        2, {fmt::format("and {} more, which --json has", lines.size() - lines_shown), TextStyle::faint});
  screen.paragraph(0, {fmt::format("Python {}, {}", found.python, found.machine.text()), TextStyle::faint},
                   {"machine: ", TextStyle::faint});
  return screen.take();
}

}  // namespace matrix
