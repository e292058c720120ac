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
/// The same for the list under `key`, if `map` has it.
Strings read_arguments(const Node& map, std::string_view key);
StringMap read_env(const Node& map);
/// Compiler flags or arguments: a list of words, or one text to be split at spaces.
Strings read_words(const Node& map, std::string_view key);
/// A command is a list of words, or one text for the shell.
void read_command(const Node& node, Strings& words, std::string& script);

/// A path, made absolute from `base`, the folder of the file that holds it.
std::string read_path(const Node& node, const fs::path& base);
/// A URL as it is, or a path as above.
std::string read_location(const Node& node, const fs::path& base);
/// Requirements, where one that is a wheel's path is made absolute.
Strings read_requirements(const Node& map, const fs::path& base);

/// The keys that `read_settings` takes.
const Strings& settings_keys();
Settings read_settings(const Node& map, const fs::path& base);

/// Exact versions, or one range.
Selection read_versions(const Node& node);
/// Dates, `{from, to}` or `{last}`.
Selection read_nights(const Node& node);

}  // namespace matrix
