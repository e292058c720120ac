#include "commands/issue/issue.hpp"

#include <fmt/format.h>

#include "commands/issue/github.hpp"
#include "model/state.hpp"

namespace matrix {
namespace {

/// In the issue's body, this line stands between what the latest night says and the last report of a failure.
constexpr std::string_view report_start = "<!-- report -->\n";

/// A body starts with this text, which is followed by the `resolved` time of the night that wrote it.
std::string marker_of(const IssueReport& report) {
  return fmt::format("<!-- matrix issue {} ", percent_encoded(report.name, "._"));
}

std::string body_of(const IssueReport& report, const std::string& note, const std::string& rest) {
  return fmt::format("{}{} -->\n{}{}{}", marker_of(report), percent_encoded(report.resolved, ":-"),
                     note.empty() ? "" : "> " + note + "\n\n", report_start, rest);
}

std::string last_report(const GithubIssue& issue) {
  // GitHub's editor saves a body with other line ends.
  const std::string body = replace_all(issue.body, "\r\n", "\n");
  const std::size_t start = body.find(report_start);
  return body.substr(start != std::string::npos ? start + report_start.size() : body.find('\n') + 1);
}

bool is_from_later_night(const GithubIssue& issue, const IssueReport& report) {
  const std::string rest = issue.body.substr(marker_of(report).size());
  return !report.resolved.empty() && rest.substr(0, rest.find(' ')) > report.resolved;
}

std::string link_to_job(const StringMap& variables) {
  const std::string server = lookup(variables, "GITHUB_SERVER_URL");
  const std::string run = lookup(variables, "GITHUB_RUN_ID");
  if (server.empty() || run.empty()) return "";
  return fmt::format("[The workflow's run]({}/{}/actions/runs/{}) has the whole report among its artifacts.",
                     server, lookup(variables, "GITHUB_REPOSITORY"), run);
}

IssueOutcome done(const std::string& action, std::int64_t number) {
  return {action, number, fmt::format("{} issue #{}", action, number)};
}

}  // namespace

IssueOutcome keep_issue(const IssueReport& report, const std::string& author, const StringMap& variables) {
  const GithubIssues github(variables);
  const std::optional<GithubIssue> issue =
      github.find(author, report.status != 1,
                  [&](const GithubIssue& one) { return one.body.starts_with(marker_of(report)); });
  if (!issue && report.status != 1) return {"none", 0, "no issue is open, and no failure calls for one"};
  if (issue && is_from_later_night(*issue, report))
    return {"none", issue->number, fmt::format("issue #{} has a later night already", issue->number)};

  const std::string link = link_to_job(variables);
  const std::string body = body_of(report, link, report.body);
  if (!issue) {
    const GithubIssue made = github.create(report.title, body);
    if (lower(made.author) != lower(author)) {
      throw BadInput(fmt::format("issue #{} was opened as {}; give --author {}, or each night opens another",
                                 made.number, made.author, shell_quote(made.author)));
    }
    return done("opened", made.number);
  }
  const std::string summary = trim(report.summary + " " + link);
  if (report.status == 1) {
    github.update(issue->number, {{"title", report.title}, {"body", body}, {"state", "open"}});
    // GitHub tells nobody of an edit, so news goes into a comment.
    if (!issue->is_open || issue->title != report.title) github.comment(issue->number, summary);
    return done(issue->is_open ? "updated" : "reopened", issue->number);
  }
  if (report.status != 0) {
    const std::string note = "**The latest night lacks a verdict, so this stays open.** " + summary +
                             " Below is the last report of a failure.";
    github.update(issue->number, {{"body", body_of(report, note, last_report(*issue))}});
    return {"noted", issue->number,
            fmt::format("issue #{} stays open, for lack of a verdict", issue->number)};
  }
  const std::string note = "**Nothing unexpected is left.** " + summary;
  github.update(
      issue->number,
      {{"body", body_of(report, note + " Below is the last report of a failure.", last_report(*issue))},
       {"state", "closed"},
       {"state_reason", "completed"}});
  github.comment(issue->number, note);
  return done("closed", issue->number);
}

}  // namespace matrix
