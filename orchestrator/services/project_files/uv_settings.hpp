#pragma once

#include "packages/url.hpp"
#include "system/files/files.hpp"

namespace matrix {

/// What the user's variables and configuration files tell uv.
struct UvSettings {
  /// Indexes and pages of links, each with the login that UV_INDEX_<NAME>_USERNAME and _PASSWORD give it.
  std::vector<Url> indexes;
  std::vector<Url> logins;  ///< What `uv auth login` has stored.
  bool keyring = false;     ///< Whether uv asks the `keyring` program for passwords.
  bool offline = false;     ///< Whether uv answers from its cache alone.
  /// Whether uv may pick other files than it does with no settings. A setting that we do not know counts.
  bool changes_resolution = false;
  /// The value of each variable and the text of each file, by name. Both may hold passwords.
  StringMap inputs;
};

/// Reads the settings of a uv that runs in the root folder `root` with the variables `env`.
UvSettings read_uv_settings(const StringMap& env, const fs::path& root);

/// Whether the value of a variable or an option turns a flag on. uv and pip take the same words.
bool means_true(const std::string& value);

}  // namespace matrix
