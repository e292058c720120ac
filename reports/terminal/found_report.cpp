#include <fmt/format.h>

#include <algorithm>

#include "model/found.hpp"
#include "packages/requirement.hpp"
#include "packages/version.hpp"
#include "reports/printable.hpp"
#include "reports/terminal/screen.hpp"

namespace matrix {
namespace {

constexpr std::size_t lines_shown = 5;

std::string without_digits(std::string text) {
  std::erase_if(text, [](char letter) { return letter == '.' || (letter >= '0' && letter <= '9'); });
  return text;
}

/// Whether one line can report both rejections: they differ only in their torch, or only in numbers.
bool is_alike(const Rejection& left, const Rejection& right) {
  if (left.cause.id != right.cause.id || left.packages.size() != right.packages.size() ||
      left.packages == right.packages)
    return false;
  return std::equal(left.packages.begin() + 1, left.packages.end(), right.packages.begin() + 1,
                    right.packages.end()) ||
         (std::ranges::equal(left.packages, right.packages, {}, required_name, required_name) &&
          without_digits(left.cause.summary) == without_digits(right.cause.summary));
}

/// A line for each stretch of releases that were passed over for one reason, with the words of the oldest.
Strings reasons(const std::vector<Rejection>& rejected) {
  Strings lines;
  for (std::size_t first = 0, end = 0; first < rejected.size(); first = end) {
    for (end = first + 1; end < rejected.size() && is_alike(rejected[first], rejected[end]);) ++end;
    Rejection stretch = rejected[end - 1];
    for (std::size_t place = 0; place < stretch.packages.size(); ++place) {
      const std::string& pin = stretch.packages[place];
      const std::size_t start = pin.find("==") + 2;
      Strings versions;
      for (std::size_t i = first; i < end; ++i) versions.push_back(rejected[i].packages[place].substr(start));
      const auto [oldest, newest] = std::ranges::minmax(versions, version_less);
      if (oldest != newest)
        stretch.packages[place] = fmt::format("{}{} to {}", pin.substr(0, start), oldest, newest);
    }
    append_once(lines, stretch.text());
  }
  return lines;
}

void write_list(Screen& screen, const std::string& heading, const Strings& lines, std::size_t limit) {
  if (lines.empty()) return;
  screen.paragraph(0, {heading, TextStyle::bold});
  for (std::size_t i = 0; i < std::min(lines.size(), limit); ++i) screen.item(2, {lines[i]});
  if (lines.size() > limit)
    screen.paragraph(2,
                     {fmt::format("and {} more, which --json has", lines.size() - limit), TextStyle::faint});
}

/// A line for each package that moves. Those that are added or dropped for one reason share a line.
Strings change_lines(const std::vector<PackageChange>& changes) {
  Strings lines;
  std::map<std::string, Strings> by_reason;
  for (const PackageChange& one : changes) {
    if (!one.from.empty() && !one.to.empty()) {
      lines.push_back(fmt::format("{} {} -> {}: {}", one.package, one.from, one.to, one.why));
    } else {
      by_reason[one.to.empty() ? "no longer needed" : "new"].push_back(one.package + ' ' + one.from + one.to);
    }
  }
  for (const auto& [reason, packages] : by_reason) lines.push_back(reason + ": " + join(packages, ", "));
  return lines;
}

}  // namespace

std::string found_report(const Found& found, const Terminal& terminal) {
  Screen screen(terminal);
  screen.paragraph(0, {found.summary, found.found ? TextStyle::plain : TextStyle::bold_red});
  screen.gap();
  if (found.found && !found.command.empty()) screen.whole(2, found.command);
  if (found.nearest) {
    screen.paragraph(0, {fmt::format("The nearest set gives up {}:", found.nearest->dropped)});
    screen.gap();
    screen.whole(2, found.nearest->command);
  }
  screen.gap();
  for (const std::string& warning : found.warnings)
    screen.paragraph(0, {warning}, {"warning: ", TextStyle::yellow});
  constexpr std::size_t all = std::string::npos;
  write_list(screen, "Changes:", change_lines(found.changes), all);
  write_list(screen, "Lost:", found.lost, all);
  Strings held_back;
  Strings passed_over = reasons(found.rejected);
  for (const HeldBack& one : found.held_back) {
    held_back.push_back(fmt::format("{} is {}, not {}: {}", one.package, one.version, one.newest, one.why));
    std::erase(passed_over, one.why);
  }
  for (const PackageChange& one : found.changes) std::erase(passed_over, one.why);
  write_list(screen, "Not the newest:", held_back, all);
  for (std::string& line : passed_over) line = shortened(line, 3 * screen.width());
  write_list(screen, "Passed over:", passed_over, lines_shown);
  write_list(screen, "Ran:", found.ran, all);
  screen.paragraph(0, {fmt::format("Python {}, {}", found.python, found.machine.text()), TextStyle::faint},
                   {"machine: ", TextStyle::faint});
  return screen.take();
}

}  // namespace matrix
