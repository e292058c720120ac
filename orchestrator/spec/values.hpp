#pragma once

// Readers of the kinds of value that matrix and recipe files share. Each throws BadInput at its node.

#include "model/matrix_file.hpp"
#include "spec/document.hpp"

namespace matrix {

/// A word that can be part of a row's, a column's or a file's name.
std::string read_name(const Node& node);
/// The name of a package on an index.
std::string read_package(const Node& node);
/// Text that reaches another program as an argument or a line, and so must not look like an option.
std::string read_argument(const Node& node);
/// Reads each item of the list under `key` with `read_argument`. Empty if `map` lacks the key.
Strings read_arguments(const Node& map, std::string_view key);
StringMap read_env(const Node& map);
/// Compiler flags or arguments: a list of words, or one text to be split at spaces.
Strings read_words(const Node& map, std::string_view key);
/// Reads a command: a list goes into `words`, and a single text for the shell goes into `script`.
void read_command(const Node& node, Strings& words, std::string& script);

/// A path, made absolute from `base`, the folder of the file that holds it.
std::string read_path(const Node& node, const fs::path& base);
/// Reads a URL as it is, or a path as `read_path` does.
std::string read_location(const Node& node, const fs::path& base);
/// Reads the list under `requires`. A wheel's path becomes a requirement with an absolute file URL.
Strings read_requirements(const Node& map, const fs::path& base);

/// The keys that `read_settings` takes.
const Strings& settings_keys();
Settings read_settings(const Node& map, const fs::path& base);

/// Reads a choice of versions: a list of exact versions, one range, or "latest".
Selection read_versions(const Node& node);
/// Reads a choice of nightlies: a list of dates, `{from, to}`, `{last}` or "latest".
Selection read_nights(const Node& node);

}  // namespace matrix
