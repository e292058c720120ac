#pragma once

// What the readers of TOML files share. No file outside this folder includes it.

#include <toml++/toml.h>

#include <memory>

#include "system/files/files.hpp"

namespace matrix {

using TomlView = toml::node_view<const toml::node>;

/// A parsed TOML file.
struct TomlFile {
  /// Throws BadInput, with the line, if the text is not TOML.
  TomlFile(fs::path path, std::string_view text);

  TomlView operator[](std::string_view key) const { return root[key]; }
  /// The "file:line" of a value, or the file alone if there is no such value.
  std::string where(TomlView node) const;
  [[noreturn]] void fail(TomlView node, const std::string& problem) const;

  fs::path file;
  toml::table root;
};
using TomlPointer = std::shared_ptr<const TomlFile>;

/// The text of a value; empty if the value is no text.
std::string toml_text(TomlView node);
/// The items of a list; none if the value is no list.
std::vector<TomlView> toml_items(TomlView node);
/// The items of a list, or else the value itself if there is one.
std::vector<TomlView> toml_alternatives(TomlView node);
/// The texts of a list, or the one text that the value is.
Strings toml_texts(TomlView node);
/// The keys of a table; none if the value is no table.
Strings toml_keys(TomlView node);

}  // namespace matrix
