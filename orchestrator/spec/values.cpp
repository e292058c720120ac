#include "spec/values.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <optional>

#include "packages/requirement.hpp"
#include "packages/url.hpp"
#include "packages/version.hpp"
#include "packages/wheel_name.hpp"

namespace matrix {
namespace {

bool has_control(std::string_view text) {
  return std::ranges::any_of(text, [](unsigned char letter) { return letter < ' ' || letter == 127; });
}

/// "20220721" of 2022-07-21.
std::string read_date(const Node& node) {
  const std::string& text = node.text();
  std::string digits = replace_all(text, "-", "");
  const bool shaped = text == digits || (text.size() == 10 && text[4] == '-' && text[7] == '-');
  if (shaped && day_of(digits)) return digits;
  node.fail(fmt::format("'{}' is not a date; write it as 2022-07-21", text));
}

}  // namespace

std::string read_argument(const Node& node) {
  std::string text = trim(node.text());
  if (text.empty() || text.starts_with('-') || has_control(text)) {
    node.fail("this must be one line of text that does not start with '-'");
  }
  return text;
}

std::string read_name(const Node& node) {
  std::string name = read_argument(node);
  if (contains(name, "/") || name.starts_with('.') || name.size() > 100) {
    node.fail("a name has at most 100 bytes, no '/' and no '.' at its start");
  }
  return name;
}

std::string read_package(const Node& node) {
  std::string name = read_argument(node);
  if (lower(name).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789._-") != std::string::npos) {
    node.fail(fmt::format("'{}' cannot be a package's name; set 'package' to its name on the index", name));
  }
  if (normal_name(name) == "torch") node.fail("torch itself cannot be an extension");
  return name;
}

Strings read_arguments(const Node& map, std::string_view key) {
  Strings result;
  if (const Node* list = map.find(key)) {
    for (const Node* item : list->items()) result.push_back(read_argument(*item));
  }
  return result;
}

StringMap read_env(const Node& map) {
  const Node* env = map.find("env");
  return env != nullptr ? env->variables() : StringMap();
}

Strings read_words(const Node& map, std::string_view key) {
  const Node* node = map.find(key);
  if (node == nullptr || node->is_null() || node->is_list()) return map.texts_of(key);
  Strings words = split(trim(node->text()), ' ');
  std::erase(words, "");
  return words;
}

void read_command(const Node& node, Strings& words, std::string& script) {
  if (node.is_list()) {
    words = node.texts();
  } else {
    script = node.text();
  }
  if (words.empty() && trim(script).empty()) node.fail("the command is empty");
}

std::string read_path(const Node& node, const fs::path& base) {
  std::string text = node.text();
  if (text.empty()) node.fail("the path is empty");
  const char* home = std::getenv("HOME");
  if (text.starts_with("~/") && home != nullptr) text.replace(0, 1, home);
  const fs::path path = (base / text).lexically_normal();
  return path.has_filename() ? path : path.parent_path();
}

std::string read_location(const Node& node, const fs::path& base) {
  const std::string text = read_argument(node);
  // Both "https://host/x" and git's "user@host:x" have their colon before any slash.
  return text.find(':') < text.find('/') ? text : read_path(node, base);
}

Strings read_requirements(const Node& map, const fs::path& base) {
  Strings result;
  const Node* list = map.find("requires");
  if (list == nullptr) return result;
  for (const Node* item : list->items()) {
    const std::string text = read_argument(*item);
    const auto wheel = contains(text, "://") ? std::nullopt : WheelName::parse(file_name(text));
    result.push_back(wheel ? wheel->name + " @ " + Url::of_path(read_path(*item, base)).text() : text);
  }
  return result;
}

const Strings& settings_keys() {
  static const Strings keys{"requires", "env", "toolchain", "index", "find-links", "channels"};
  return keys;
}

Settings read_settings(const Node& map, const fs::path& base) {
  Settings settings{read_requirements(map, base), read_env(map), map.text_of("toolchain")};
  if (const Node* index = map.find("index")) settings.sources.index = read_location(*index, base);
  if (const Node* links = map.find("find-links")) {
    for (const Node* link : links->items()) settings.sources.find_links.push_back(read_location(*link, base));
  }
  if (const Node* channels = map.find("channels")) {
    for (const Node* channel : channels->items()) {
      const bool is_path = channel->text().starts_with('.');
      settings.sources.channels.push_back(is_path ? read_path(*channel, base) : read_argument(*channel));
    }
  }
  return settings;
}

Selection read_versions(const Node& node) {
  Selection selection;
  for (const Node* item : node.items()) {
    std::string text = trim(item->text());
    if (text.starts_with('v')) text.erase(0, 1);
    if (Version::parse(text) && !has_control(text) && !contains(text, " ")) {
      selection.versions.push_back(text);
      continue;
    }
    if (text == "latest" || text == "*") {
      selection.latest = text == "latest" ? 1 : 0;
      text = ">=0";
    }
    if (text.ends_with(".*") && text.find_first_of("<>=!~") == std::string::npos) text.insert(0, "==");
    if (Specifier::parse(text).value_or(Specifier()).text().empty()) {
      item->fail(fmt::format(
          "'{}' is neither a version such as 1.12.0 nor a range such as \">=2.8\" (in quotes)", text));
    }
    if (node.items().size() > 1) item->fail("a range must stand alone, and in quotes if it holds a comma");
    selection.range = replace_all(text, " ", "");
  }
  if (selection.versions.empty() && selection.range.empty()) node.fail("no version is given");
  return selection;
}

Selection read_nights(const Node& node) {
  Selection selection;
  if (!node.is_map()) {
    if (node.texts() == Strings{"latest"}) return {.night_range = true, .latest = 1};
    for (const Node* item : node.items()) selection.nights.push_back(read_date(*item));
    if (selection.nights.empty()) node.fail("no date is given");
    return selection;
  }
  node.allow_keys({"from", "to", "last"});
  selection.night_range = true;
  if (const Node* from = node.find("from")) selection.from = read_date(*from);
  if (const Node* to = node.find("to")) selection.to = read_date(*to);
  if (const Node* last = node.find("last")) selection.latest = last->count();
  if (selection.from.empty() && selection.latest == 0) node.fail("a range of nights needs 'from' or 'last'");
  if (!selection.to.empty() && selection.to < selection.from) node.fail("'to' lies before 'from'");
  return selection;
}

}  // namespace matrix
