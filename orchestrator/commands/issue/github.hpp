#pragma once

#include <functional>
#include <optional>

#include "model/issue.hpp"
#include "system/fetch/transfer.hpp"

namespace matrix {

/// The issues of one repository, through GitHub's REST API. A request that fails throws InfrastructureError.
class GithubIssues {
 public:
  /// Takes the server, the repository and the token from the variables that GitHub Actions sets. Throws
  /// BadInput if one is missing.
  explicit GithubIssues(const StringMap& variables);

  /// The most recently updated issue of this author for which `is_wanted` holds.
  std::optional<GithubIssue> find(const std::string& author, bool only_open,
                                  const std::function<bool(const GithubIssue&)>& is_wanted) const;
  GithubIssue create(const std::string& title, const std::string& body) const;
  void update(std::int64_t number, const StringMap& fields) const;
  void comment(std::int64_t number, const std::string& body) const;

 private:
  std::string send(const std::string& method, const std::string& path, const StringMap& fields = {}) const;
  std::vector<GithubIssue> issues_in(const std::string& answer) const;

  Network network_;
  std::string url_;  ///< The address of the repository's issues.
  std::string token_;
};

}  // namespace matrix
