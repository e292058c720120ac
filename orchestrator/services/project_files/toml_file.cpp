#include "services/project_files/toml_file.hpp"

#include <fmt/format.h>

#include "model/state.hpp"
#include "text/secrets.hpp"

namespace matrix {

TomlFile::TomlFile(fs::path path, std::string_view text) : file(std::move(path)) {
  try {
    root = toml::parse(text);
  } catch (const toml::parse_error& fault) {
    throw BadInput(fmt::format("{}:{}: {}", file.string(), fault.source().begin.line, fault.description()));
  }
}

std::string TomlFile::where(TomlView node) const {
  return node ? fmt::format("{}:{}", file.string(), node.node()->source().begin.line) : file.string();
}

void TomlFile::fail(TomlView node, const std::string& problem) const {
  throw BadInput(mask_urls(fmt::format("{}: {}", where(node), problem)));
}

std::string toml_text(TomlView node) { return node.value_or(std::string()); }

std::vector<TomlView> toml_items(TomlView node) {
  std::vector<TomlView> items;
  for (std::size_t i = 0; node[i]; ++i) items.push_back(node[i]);
  return items;
}

std::vector<TomlView> toml_alternatives(TomlView node) {
  return node.is_array() || !node ? toml_items(node) : std::vector{node};
}

Strings toml_texts(TomlView node) {
  Strings texts;
  for (const TomlView item : toml_alternatives(node)) {
    if (item.is_string()) texts.push_back(toml_text(item));
  }
  return texts;
}

Strings toml_keys(TomlView node) {
  Strings keys;
  if (const toml::table* table = node.as_table()) {
    for (const auto& [key, value] : *table) keys.emplace_back(key.str());
  }
  return keys;
}

}  // namespace matrix
