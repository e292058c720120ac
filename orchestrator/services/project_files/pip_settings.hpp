#pragma once

#include <map>

#include "system/files/files.hpp"

namespace matrix {

/// One of pip's options, as a configuration file or a variable sets it.
struct PipSetting {
  std::string value;
  std::string where;  ///< "file:line", or the name of the variable.
  bool from_file = false;

  /// Whether the value turns a flag on.
  bool is_on() const;
};

/// The options that `pip install` would start with, by their long names without dashes in front, such as
/// "index-url".
using PipSettings = std::map<std::string, PipSetting>;

/// Reads pip's configuration files, in pip's order, and then the PIP_* variables of `env`. The system's files
/// are looked for under `root`.
PipSettings read_pip_settings(const StringMap& env, const fs::path& root = "/");
/// pip's settings for the environment of this process. They are read once.
const PipSettings& own_pip_settings();

/// The variables that make uv search where pip would. What `env` or uv's own files say already is left as it
/// is.
StringMap uv_variables_for(const PipSettings& pip, const StringMap& env);

}  // namespace matrix
