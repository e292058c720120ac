#pragma once

#include "model/issue.hpp"
#include "model/run.hpp"

// The texts of the GitHub issue that follows a nightly. They fit GitHub's limits, and mention nobody.

namespace matrix {

/// What a whole run says in the issue of this name.
IssueReport issue_of_run(const std::string& name, const Run& run);
/// What any other result says there, given as a `title` in plain text and a `body` in Markdown.
IssueReport issue_of_text(const std::string& name, int status, const std::string& title,
                          const std::string& body);

}  // namespace matrix
