#pragma once

#include "model/matrix_file.hpp"
#include "packages/url.hpp"
#include "services/tools/toolbox.hpp"
#include "services/tools/uv_errors.hpp"

namespace matrix {

/// Where uv looks for packages.
struct Indexes {
  Strings urls;  ///< In order, before the user's default index.
  Strings find_links;
  bool exclusive = false;    ///< The first of `urls` alone,
  bool links_only = false;   ///< or then only `find_links`.
  bool public_only = false;  ///< `urls` is PyTorch's own index and no other.
  bool newest_wins = false;  ///< Of all indexes, and not of the first that has the package.
  bool refresh = false;      ///< Whatever uv remembers of their pages.

  std::string default_url;  ///< In place of the user's default index.
  bool no_index = false;    ///< Nothing but `find_links`.

  /// These, with those of `sources` searched first.
  Indexes after(const Sources& sources) const;
  Strings arguments() const;
  /// Only the default index can be trusted to give hashes. For want of one, uv would download the file.
  bool may_lack_hashes() const { return contains(join(arguments(), " "), "=http"); }
  /// A uv command that resolves on these.
  Command command(const Toolbox& tools, const Strings& words) const;
};

/// The folder in which uv runs, so that the settings of the project in the current folder do not apply.
inline constexpr const char* uv_folder = "/";

/// A command that runs uv: MATRIX_UV, the one beside this program, or the one on PATH.
Command uv_command(const Toolbox& tools, const Strings& arguments);

/// Runs uv. If it fails, this throws as `throw_uv_error` does.
Outcome run_uv(const Toolbox& tools, Command command);

/// Empties uv's part of the cache, unless some uv is using it.
void clear_uv_cache(const Toolbox& tools);

}  // namespace matrix
