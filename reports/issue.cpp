#include "reports/issue.hpp"

#include <fmt/format.h>

#include <cctype>

#include "history/expectations.hpp"
#include "reports/breaks.hpp"
#include "reports/markdown_text.hpp"
#include "reports/printable.hpp"
#include "reports/reports.hpp"
#include "reports/summary.hpp"

namespace matrix {
namespace {

// GitHub refuses a body of more than 65,536 characters, and a title of more than 256.
constexpr std::size_t issue_budget = 60'000;
constexpr std::size_t longest_title = 250;

/// In an issue, GitHub notifies each `@name` and links each `#12` outside code, even after a backslash. A
/// space of no width after the sign stops that.
std::string without_mentions(std::string_view line) {
  if (line.starts_with("    ")) return std::string(line);
  std::string result;
  bool in_code = false;
  bool is_escaped = false;
  for (std::size_t i = 0; i < line.size(); ++i) {
    const char letter = line[i];
    const auto next = static_cast<unsigned char>(i + 1 < line.size() ? line[i + 1] : ' ');
    if (letter == '`' && !is_escaped) in_code = !in_code;
    is_escaped = letter == '\\' && !in_code && !is_escaped;
    result += letter;
    if (!in_code &&
        ((letter == '@' && std::isalnum(next) != 0) || (letter == '#' && std::isdigit(next) != 0)))
      result += "&#8203;";
  }
  return result;
}

/// Cuts a title by bytes, since GitHub also counts the characters that have no width.
std::string fitted_title(const std::string& title) {
  return trim(printable_line(title.substr(0, longest_title)));
}

}  // namespace

IssueReport issue_of_text(const std::string& name, int status, const std::string& title,
                          const std::string& body) {
  markdown::LimitedText text(issue_budget);
  for (const std::string& line : lines(printable(body))) text.add(without_mentions(line) + "\n");
  return {
      .name = name,
      .status = status,
      .title = fitted_title(fmt::format("{}: {}", name, title)),
      .summary = "Tonight: " + without_mentions(markdown::literal(title)) + (title.ends_with('.') ? "" : "."),
      .body = text.text()};
}

IssueReport issue_of_run(const std::string& name, const Run& run) {
  const ReportGrid grid = arrange(run);
  const std::vector<Break> breaks =
      run.info.id == 0 ? std::vector<Break>() : breaks_of_run(run.info, grid.cells);
  const std::string verdict = summarize(run, grid).verdict;
  IssueReport report = issue_of_text(
      name, exit_status(run), breaks.empty() ? verdict : lasting_failures(breaks), markdown_report(run));
  report.summary = fmt::format("{}: {}", markdown::literal(time_text(run.info.started)), verdict);
  if (!breaks.empty()) report.summary += fmt::format(" {}.", markdown::literal(lasting_failures(breaks)));
  report.resolved = run.info.resolved;
  return report;
}

}  // namespace matrix
