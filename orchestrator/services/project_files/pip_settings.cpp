#include "services/project_files/pip_settings.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "packages/url.hpp"
#include "services/project_files/uv_settings.hpp"
#include "services/tools/uv.hpp"
#include "system/files/text_file.hpp"
#include "system/process/runner.hpp"

namespace matrix {
namespace {

constexpr std::size_t pip_conf_limit = 1'000'000;

/// pip's configuration files. A later one overrides an earlier one.
std::vector<fs::path> pip_files(const StringMap& env, const fs::path& root) {
  const std::string named = lookup(env, "PIP_CONFIG_FILE");
  if (named == "/dev/null") return {};
  std::vector<fs::path> files;
  for (const std::string& folder : split(lookup(env, "XDG_CONFIG_DIRS", root / "etc/xdg"), ':'))
    files.emplace_back(folder + "/pip/pip.conf");
  files.push_back(root / "etc/pip.conf");
  std::error_code ignored;
  if (!fs::exists(named, ignored)) {
    const std::string home = lookup(env, "HOME");
    files.emplace_back(home + "/.pip/pip.conf");
    files.emplace_back(lookup(env, "XDG_CONFIG_HOME", home + "/.config") + "/pip/pip.conf");
  }
  if (const std::string prefix = lookup(env, "VIRTUAL_ENV", lookup(env, "CONDA_PREFIX")); !prefix.empty())
    files.emplace_back(prefix + "/pip.conf");
  files.emplace_back(named);
  std::erase_if(files, [&](const fs::path& file) {
    return !fs::is_regular_file(file, ignored) || access(file.c_str(), R_OK) != 0;
  });
  return files;
}

std::string option_name(const std::string& key) {
  const std::string name = replace_all(lower(trim(key)), "_", "-");
  return name.starts_with("--") ? name.substr(2) : name;
}

/// Adds a file's options to their sections. An indented line continues the value above it.
void read_sections(const fs::path& file, std::map<std::string, PipSettings>& sections) {
  std::string section;
  PipSetting* last = nullptr;
  std::size_t last_indent = 0;
  std::size_t number = 0;
  for (const std::string& whole : lines(read_text_file(file, pip_conf_limit))) {
    ++number;
    const std::string line = trim(whole);
    const std::size_t indent = whole.find_first_not_of(" \t");
    if (line.empty() || starts_with_any(line, {"#", ";"})) continue;
    if (last != nullptr && indent > last_indent) {
      last->value = trim(last->value + ' ' + line);
    } else if (line.starts_with('[')) {
      section = line.substr(1, line.rfind(']') - 1);
      last = nullptr;
    } else if (const std::size_t sign = line.find_first_of("=:"); sign != std::string::npos) {
      last = &sections[section][option_name(line.substr(0, sign))];
      *last = {trim(line.substr(sign + 1)), fmt::format("{}:{}", file.string(), number), true};
      last_indent = indent;
    }
  }
}

Strings words_in(const std::string& text) {
  Strings words = split(replace_all(replace_all(text, "\n", " "), "\t", " "), ' ');
  std::erase(words, "");
  return words;
}

/// pip passes over a folder of links that is not there, and uv stops. An empty one changes nothing.
Strings usable_links(const std::string& value, const StringMap& env) {
  Strings links;
  for (const std::string& link : words_in(value)) {
    const bool is_url = contains(link, "://");
    const fs::path path = is_url                   ? Url(link).path()
                          : link.starts_with("~/") ? lookup(env, "HOME") + link.substr(1)
                                                   : link;
    std::error_code absent;
    if (is_url && !Url(link).is_local()) {
      links.push_back(link);
    } else if (!fs::is_empty(path, absent) && !absent) {
      links.push_back(Url::of_path(fs::absolute(path).string()).text());
    }
  }
  return links;
}

}  // namespace

bool PipSetting::is_on() const { return means_true(value); }

PipSettings read_pip_settings(const StringMap& env, const fs::path& root) {
  std::map<std::string, PipSettings> sections;
  for (const fs::path& file : pip_files(env, root)) read_sections(file, sections);
  for (const auto& [name, value] : env) {
    if (name.starts_with("PIP_")) sections["variables"][option_name(name.substr(4))] = {trim(value), name};
  }
  PipSettings settings;
  for (const char* section : {"global", "install", "variables"}) {
    for (const auto& [name, setting] : sections[section]) {
      if (!setting.value.empty()) settings[name] = setting;
    }
  }
  // An index that uv is given by name stands, as it does against pip's index-url.
  if (env.contains("UV_DEFAULT_INDEX") || env.contains("UV_INDEX_URL")) settings.erase("no-index");
  return settings;
}

const PipSettings& own_pip_settings() {
  static const PipSettings settings = read_pip_settings(own_environment());
  return settings;
}

StringMap uv_variables_for(const PipSettings& pip, const StringMap& env) {
  StringMap variables;
  const auto offer = [&](const std::string& name, const std::string& value) {
    if (!value.empty() && !env.contains(name)) variables[name] = value;
  };
  const auto value_of = [&](const std::string& name) { return pip.contains(name) ? pip.at(name).value : ""; };
  if (const auto index = pip.find("index-url");
      index != pip.end() && !env.contains("UV_DEFAULT_INDEX") &&
      (!index->second.from_file || read_uv_settings(env, uv_folder).indexes.empty()))
    offer("UV_INDEX_URL", index->second.value);
  offer("UV_EXTRA_INDEX_URL", join(words_in(value_of("extra-index-url")), " "));
  // pip takes the newest release of all its indexes.
  if (variables.contains("UV_EXTRA_INDEX_URL")) offer("UV_INDEX_STRATEGY", "unsafe-best-match");
  offer("UV_FIND_LINKS", join(usable_links(value_of("find-links"), env), ","));
  if (!variables.empty()) offer("SSL_CERT_FILE", value_of("cert"));
  return variables;
}

}  // namespace matrix
