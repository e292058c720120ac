#include "commands/issue/github.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/state.hpp"
#include "text/secrets.hpp"

namespace matrix {
namespace {

constexpr std::size_t issues_a_page = 100;

std::string required_variable(const StringMap& variables, const std::string& name, std::string_view example) {
  std::string value = trim(lookup(variables, name));
  if (value.empty()) throw BadInput(fmt::format("{} is not set; {}", name, example));
  if (std::ranges::any_of(value, [](unsigned char letter) { return letter <= ' '; }))
    throw BadInput(name + " holds a space or a line break");
  return value;
}

std::string_view advice_for(int status) {
  if (status == 401) return "; GitHub does not accept GITHUB_TOKEN";
  if (status == 403 || status == 404)
    return "; the job needs the permission `issues: write` in that repository";
  return status == 410 ? "; the repository has its issues turned off" : "";
}

}  // namespace

GithubIssues::GithubIssues(const StringMap& variables) : network_(Network::from(variables)) {
  const std::string server = required_variable(variables, "GITHUB_API_URL", "GitHub Actions sets it");
  const std::string repository = required_variable(variables, "GITHUB_REPOSITORY", "it is OWNER/NAME");
  token_ = required_variable(variables, "GITHUB_TOKEN",
                             "give the step `env: {GITHUB_TOKEN: ${{ github.token }}}`");
  url_ = fmt::format("{}/repos/{}/issues", server, percent_encoded(repository, "._-/"));
}

std::string GithubIssues::send(const std::string& method, const std::string& path,
                               const StringMap& fields) const {
  Network network = network_;
  // A POST whose answer was lost may have been carried out, and a second would make a second issue.
  network.retries = method != "POST";
  std::string answer;
  try {
    transfer(network, {.url = url_ + path,
                       .on_start = [&] { answer.clear(); },
                       .on_data = [&](std::string_view piece) { answer += piece; },
                       .method = method,
                       .body = json_object(fields),
                       .headers = {"Authorization: Bearer " + token_, "Accept: application/vnd.github+json",
                                   "Content-Type: application/json", "X-GitHub-Api-Version: 2022-11-28"}});
  } catch (const InfrastructureError& trouble) {
    throw InfrastructureError(
        trouble.state(),
        fmt::format("the issue is not up to date: {}{}", trouble.what(), advice_for(trouble.http_status())));
  }
  return answer;
}

std::vector<GithubIssue> GithubIssues::issues_in(const std::string& answer) const {
  try {
    return parse_github_issues(answer);
  } catch (const std::exception&) {
    // The parser's message would quote the answer, and a server may echo the token there.
    throw InfrastructureError(State::unavailable, mask_urls(url_) + " did not answer as GitHub's API does");
  }
}

std::optional<GithubIssue> GithubIssues::find(
    const std::string& author, bool only_open,
    const std::function<bool(const GithubIssue&)>& is_wanted) const {
  for (int page = 1;; ++page) {
    const std::vector<GithubIssue> issues = issues_in(
        send("", fmt::format("?creator={}&state={}&sort=updated&per_page={}&page={}", percent_encoded(author),
                             only_open ? "open" : "all", issues_a_page, page)));
    for (const GithubIssue& issue : issues) {
      if (!issue.is_pull_request && lower(issue.author) == lower(author) && is_wanted(issue)) return issue;
    }
    if (issues.size() < issues_a_page) return std::nullopt;
  }
}

GithubIssue GithubIssues::create(const std::string& title, const std::string& body) const {
  return issues_in(send("POST", "", {{"title", title}, {"body", body}})).at(0);
}

void GithubIssues::update(std::int64_t number, const StringMap& fields) const {
  send("PATCH", fmt::format("/{}", number), fields);
}

void GithubIssues::comment(std::int64_t number, const std::string& body) const {
  send("POST", fmt::format("/{}/comments", number), {{"body", body}});
}

}  // namespace matrix
