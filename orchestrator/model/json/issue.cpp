#include "model/issue.hpp"

#include "model/json/fields.hpp"

namespace matrix {

std::vector<GithubIssue> parse_github_issues(std::string_view text) {
  const Json answer = parse_json(text);
  // An issue without a body, and one whose author has left, have null there.
  const auto text_at = [](const Json& object, const char* key) {
    const auto found = object.find(key);
    return found != object.end() && found->is_string() ? found->get<std::string>() : std::string();
  };
  std::vector<GithubIssue> issues;
  for (const Json& one : answer.is_array() ? answer : Json::array({answer})) {
    issues.push_back({.number = one.at("number").get<std::int64_t>(),
                      .title = text_at(one, "title"),
                      .body = text_at(one, "body"),
                      .author = text_at(one.value("user", Json()), "login"),
                      .is_open = text_at(one, "state") == "open",
                      .is_pull_request = one.contains("pull_request")});
  }
  return issues;
}

std::string json_object(const StringMap& fields) {
  return Json(fields).dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace matrix
