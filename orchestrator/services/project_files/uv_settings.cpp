#include "services/project_files/uv_settings.hpp"

#include <toml++/toml.h>

#include <algorithm>
#include <cctype>
#include <optional>

namespace matrix {
namespace {

using Setting = toml::node_view<const toml::node>;

/// A file's text. It is empty if the file cannot be read, which is for uv to complain of.
std::string text_or_nothing(const fs::path& file) {
  try {
    return read_file(file);
  } catch (const fs::filesystem_error&) {
    return {};
  }
}

std::optional<toml::table> parse_settings(const std::string& text) {
  try {
    return toml::parse(text);
  } catch (const toml::parse_error&) {
    return std::nullopt;
  }
}

std::vector<Setting> one_or_many(Setting node) {
  std::vector<Setting> items;
  for (std::size_t i = 0; node[i]; ++i) items.push_back(node[i]);
  if (node.is_string()) items.push_back(node);
  return items;
}

Url named_index(std::string name, const std::string& text, const StringMap& env) {
  std::ranges::transform(name, name.begin(), [](unsigned char letter) {
    return std::isalnum(letter) != 0 ? std::toupper(letter) : '_';
  });
  const std::string own =
      url_login(lookup(env, "UV_INDEX_" + name + "_USERNAME"), lookup(env, "UV_INDEX_" + name + "_PASSWORD"));
  return own.empty() ? Url(text) : Url(text).with_credentials(own);
}

/// Whether a key only says how uv connects, caches or installs, and not which files it picks.
bool is_harmless_key(const std::string& key) {
  return matches_any(
      {"cache-*", "no-cache", "concurrent-*", "link-mode", "compile-bytecode", "native-tls", "system-certs",
       "allow-insecure-host", "keyring-provider", "*-proxy", "required-version", "python-downloads*",
       "python-preference", "*-install-mirror", "system", "break-system-packages", "offline", "preview*"},
      key);
}

void add_variables(const StringMap& env, UvSettings& settings) {
  for (const auto& [name, value] : env) {
    if (matches_any({"UV_*", "*_proxy", "*_PROXY"}, name)) settings.inputs[name] = value;
    if (matches_any({"UV_*INDEX*", "UV_FIND_LINKS", "UV_EXCLUDE_NEWER"}, name))
      settings.changes_resolution = true;
    if (!matches_any({"UV_*INDEX", "UV_*INDEX_URL", "UV_FIND_LINKS"}, name)) continue;
    for (const std::string& word : split(value, name == "UV_FIND_LINKS" ? ',' : ' ')) {
      const std::size_t start = word.find('=') < word.find("://") ? word.find('=') + 1 : 0;
      settings.indexes.push_back(
          named_index(word.substr(0, start == 0 ? 0 : start - 1), word.substr(start), env));
    }
  }
  settings.keyring = lookup(env, "UV_KEYRING_PROVIDER") == "subprocess";
  settings.offline = means_true(lookup(env, "UV_OFFLINE"));
}

/// The project's files, the user's and the system's. uv skips some where others exist; we read them all.
std::vector<fs::path> settings_files(const StringMap& env, const fs::path& root) {
  if (const std::string named = lookup(env, "UV_CONFIG_FILE"); !named.empty()) return {named};
  if (means_true(lookup(env, "UV_NO_CONFIG"))) return {};
  std::vector<fs::path> files{
      root / "uv.toml", root / "pyproject.toml",
      lookup(env, "XDG_CONFIG_HOME", lookup(env, "HOME") + "/.config") + "/uv/uv.toml"};
  for (const std::string& folder : split(lookup(env, "XDG_CONFIG_DIRS", root / "etc/xdg"), ':'))
    files.emplace_back(folder + "/uv/uv.toml");
  files.push_back(root / "etc/uv/uv.toml");
  return files;
}

void add_table(Setting table, const StringMap& env, UvSettings& settings) {
  if (!table.is_table()) return;
  for (const auto& [key, value] : *table.as_table()) {
    if (key != "pip" && !is_harmless_key(std::string(key.str()))) settings.changes_resolution = true;
  }
  settings.keyring = settings.keyring || table["keyring-provider"] == "subprocess";
  settings.offline = settings.offline || table["offline"] == true;
  for (const char* key : {"index", "index-url", "extra-index-url", "find-links"}) {
    for (const Setting item : one_or_many(table[key]))
      settings.indexes.push_back(
          named_index(item["name"].value_or(""), item["url"].value_or(item.value_or("")), env));
  }
}

std::vector<Url> stored_logins(const StringMap& env) {
  const std::string data = lookup(env, "XDG_DATA_HOME", lookup(env, "HOME") + "/.local/share");
  const fs::path folder = lookup(env, "UV_CREDENTIALS_DIR", data + "/uv/credentials");
  const toml::table store =
      parse_settings(text_or_nothing(folder / "credentials.toml")).value_or(toml::table());
  std::vector<Url> logins;
  for (const Setting item : one_or_many(store["credential"])) {
    logins.push_back(
        Url(item["service"].value_or(""))
            .with_credentials(url_login(item["username"].value_or(""), item["password"].value_or(""))));
  }
  return logins;
}

}  // namespace

bool means_true(const std::string& value) {
  return contains(Strings{"1", "true", "t", "yes", "y", "on"}, lower(value));
}

UvSettings read_uv_settings(const StringMap& env, const fs::path& root) {
  UvSettings settings{.logins = stored_logins(env)};
  add_variables(env, settings);
  for (const fs::path& file : settings_files(env, root)) {
    const std::string text = text_or_nothing(file);
    if (text.empty()) continue;
    settings.inputs[file] = text;
    const std::optional<toml::table> whole = parse_settings(text);
    if (!whole) {
      // uv reads a newer TOML than toml++ does, so the file may hold any setting.
      settings.changes_resolution = true;
      continue;
    }
    const Setting table = file == root / "pyproject.toml" ? (*whole)["tool"]["uv"] : Setting(*whole);
    add_table(table, env, settings);
    add_table(table["pip"], env, settings);
  }
  return settings;
}

}  // namespace matrix
