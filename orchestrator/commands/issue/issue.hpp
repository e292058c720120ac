#pragma once

#include "model/issue.hpp"

namespace matrix {

/// The account behind a workflow's own token.
inline constexpr const char* actions_login = "github-actions[bot]";

/// What `keep_issue` did.
struct IssueOutcome {
  std::string action;       ///< "opened", "reopened", "updated", "noted", "closed" or "none".
  std::int64_t number = 0;  ///< The issue's number; 0 if there is no issue.
  std::string sentence;
};

/// Brings the one issue of `report.name` up to date. Only an issue that `author` opened counts, since anyone
/// can copy its text. `variables` are those of a job of GitHub Actions.
IssueOutcome keep_issue(const IssueReport& report, const std::string& author, const StringMap& variables);

}  // namespace matrix
