#pragma once

#include <cstdint>

#include "text/text.hpp"

namespace matrix {

/// What one night has to say in the GitHub issue that follows its failures.
struct IssueReport {
  std::string name;  ///< Tells this issue from those of other matrices.
  int status = 0;    ///< The night's exit status: 0 closes the issue, 1 opens it, and any other does neither.
  /// Plain text, which stays the same for as long as the failures do.
  std::string title;
  std::string summary;  ///< The night in one paragraph of Markdown.
  std::string body;     ///< The whole report, as Markdown.
  /// When the night asked the indexes, so that a second attempt at an old night overwrites no later one.
  std::string resolved;
};

/// An issue as GitHub's API gives it.
struct GithubIssue {
  std::int64_t number = 0;
  std::string title;
  std::string body;
  std::string author;
  bool is_open = false;
  bool is_pull_request = false;
};

/// Reads an answer of GitHub's that is one issue or a list of them. Throws std::exception for any other text.
std::vector<GithubIssue> parse_github_issues(std::string_view text);
/// A JSON object with these strings.
std::string json_object(const StringMap& fields);

}  // namespace matrix
