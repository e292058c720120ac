#include "services/credentials/credentials.hpp"

#include <toml++/toml.h>

#include <algorithm>
#include <cctype>
#include <stdexcept>

namespace matrix {
namespace {

/// A file that uv cannot read is for uv to complain of.
toml::table read_table(const fs::path& file) {
  try {
    return toml::parse(read_file(file));
  } catch (const std::runtime_error&) {
    return {};
  }
}

std::vector<toml::node_view<const toml::node>> one_or_many(toml::node_view<const toml::node> node) {
  std::vector<toml::node_view<const toml::node>> items;
  for (std::size_t i = 0; node[i]; ++i) items.push_back(node[i]);
  if (node.is_string()) items.push_back(node);
  return items;
}

std::string login(const std::string& user, const std::string& password) {
  return percent_encoded(user) + (password.empty() ? "" : ":" + percent_encoded(password));
}

Url named_index(std::string name, const std::string& text, const StringMap& env) {
  std::ranges::transform(name, name.begin(), [](unsigned char letter) {
    return std::isalnum(letter) != 0 ? std::toupper(letter) : '_';
  });
  const std::string own =
      login(lookup(env, "UV_INDEX_" + name + "_USERNAME"), lookup(env, "UV_INDEX_" + name + "_PASSWORD"));
  return own.empty() ? Url(text) : Url(text).with_credentials(own);
}

}  // namespace

Credentials::Settings Credentials::read_settings() const {
  const StringMap& env = tools_.installer;
  Settings settings{.keyring = lookup(env, "UV_KEYRING_PROVIDER") == "subprocess"};
  for (const auto& [variable, value] : user_index_settings(tools_)) {
    for (const std::string& word : split(value, variable == "UV_FIND_LINKS" ? ',' : ' ')) {
      const std::size_t start = word.find('=') < word.find("://") ? word.find('=') + 1 : 0;
      settings.indexes.push_back(
          named_index(word.substr(0, start == 0 ? 0 : start - 1), word.substr(start), env));
    }
  }
  const std::string home = lookup(env, "HOME");
  Strings files{lookup(env, "XDG_CONFIG_HOME", home + "/.config") + "/uv/uv.toml"};
  for (const std::string& folder : split(lookup(env, "XDG_CONFIG_DIRS", "/etc/xdg") + ":/etc", ':'))
    files.push_back(folder + "/uv/uv.toml");
  if (env.contains("UV_NO_CONFIG")) files.clear();
  if (env.contains("UV_CONFIG_FILE")) files = {env.at("UV_CONFIG_FILE")};
  for (const std::string& file : files) {
    const toml::table whole = read_table(file);
    for (const auto& table : {toml::node_view<const toml::node>(whole), whole["pip"]}) {
      settings.keyring = settings.keyring || table["keyring-provider"] == "subprocess";
      for (const char* key : {"index", "index-url", "extra-index-url", "find-links"}) {
        for (const auto& item : one_or_many(table[key]))
          settings.indexes.push_back(
              named_index(item["name"].value_or(""), item["url"].value_or(item.value_or("")), env));
      }
    }
  }
  const std::string data = lookup(env, "XDG_DATA_HOME", home + "/.local/share");
  const toml::table store =
      read_table(lookup(env, "UV_CREDENTIALS_DIR", data + "/uv/credentials") + "/credentials.toml");
  for (const auto& item : one_or_many(store["credential"])) {
    settings.logins.push_back(
        Url(item["service"].value_or(""))
            .with_credentials(login(item["username"].value_or(""), item["password"].value_or(""))));
  }
  return settings;
}

bool Credentials::has_own_indexes() {
  return !user_index_settings(tools_).empty() ||
         !settings_.get(0, [&] { return read_settings(); }).indexes.empty();
}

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
      if (outcome.ok() && !answer.empty()) return login(user.empty() ? answer.front() : user, answer.back());
    }
    return {};
  });
}

Url Credentials::authorize(const Url& url, const Indexes& indexes) {
  if (url.is_local() || contains(url.credentials(), ":")) return url;
  const Settings& settings = settings_.get(0, [this] { return read_settings(); });
  std::vector<Url> known;
  for (const Strings* places : {&indexes.urls, &indexes.find_links}) {
    for (const std::string& place : *places) known.emplace_back(place);
  }
  known.emplace_back(indexes.default_url);
  known.insert(known.end(), settings.indexes.begin(), settings.indexes.end());
  known.insert(known.end(), settings.logins.begin(), settings.logins.end());
  std::erase_if(known, [&](const Url& one) { return one.origin() != url.origin(); });
  // One server may hold several indexes, each with a login of its own: the nearest goes first.
  std::ranges::stable_sort(known, std::greater(), [plain = url.anonymous()](const Url& one) {
    return std::ranges::mismatch(plain, one.anonymous()).in1 - plain.begin();
  });
  for (const Url& one : known) {
    if (contains(one.credentials(), ":")) return url.with_credentials(one.credentials());
  }
  for (const Url& one : known) {
    const std::string found = settings.keyring ? ask_keyring(one) : "";
    // With no password to be had, the user's name is the token.
    if (!found.empty() || !one.credentials().empty())
      return url.with_credentials(found.empty() ? one.credentials() : found);
  }
  return url;
}

}  // namespace matrix
