#include "services/credentials/credentials.hpp"

#include <algorithm>

namespace matrix {

std::string Credentials::ask_keyring(const Url& index) {
  return asked_.get(index.text(), [&]() -> std::string {
    if (find_program("keyring", lookup(tools_.installer, "PATH")).empty()) return {};
    const std::string user = percent_decoded(index.credentials());
    for (const std::string& service : {index.anonymous(), file_name(index.origin()), index.origin()}) {
      Command command{
          .words = {"keyring", "get", service}, .env = tools_.installer, .timeout = 120, .capture = true};
      append(command.words, user.empty() ? Strings{"--mode", "creds"} : Strings{user});
      const Outcome outcome = tools_.runner.run(command);
      const Strings answer = lines(outcome.captured);
      if (outcome.ok() && !answer.empty())
        return url_login(user.empty() ? answer.front() : user, answer.back());
    }
    return {};
  });
}

Url Credentials::authorize(const Url& url, const Indexes& indexes) {
  if (url.is_local() || contains(url.credentials(), ":")) return url;
  std::vector<Url> known;
  for (const Strings* places : {&indexes.urls, &indexes.find_links}) {
    for (const std::string& place : *places) known.emplace_back(place);
  }
  known.emplace_back(indexes.default_url);
  known.insert(known.end(), settings_.indexes.begin(), settings_.indexes.end());
  known.insert(known.end(), settings_.logins.begin(), settings_.logins.end());
  std::erase_if(known, [&](const Url& one) { return one.origin() != url.origin(); });
  // One server may hold several indexes, each with a login of its own: the nearest goes first.
  std::ranges::stable_sort(known, std::greater(), [plain = url.anonymous()](const Url& one) {
    return std::ranges::mismatch(plain, one.anonymous()).in1 - plain.begin();
  });
  for (const Url& one : known) {
    if (contains(one.credentials(), ":")) return url.with_credentials(one.credentials());
  }
  for (const Url& one : known) {
    const std::string found = settings_.keyring ? ask_keyring(one) : "";
    // With no password to be had, the user's name is the token.
    if (!found.empty() || !one.credentials().empty())
      return url.with_credentials(found.empty() ? one.credentials() : found);
  }
  return url;
}

}  // namespace matrix
