#pragma once

#include "model/matrix_file.hpp"
#include "packages/url.hpp"
#include "services/tools/toolbox.hpp"
#include "services/tools/uv_errors.hpp"

namespace matrix {

/// Where uv looks for packages.
struct Indexes {
  Strings urls;  ///< Indexes to search in order, before the user's default index.
  Strings find_links;
  bool exclusive = false;    ///< Searches only the first of `urls`, and no default index.
  bool links_only = false;   ///< With `exclusive`, searches only `find_links`.
  bool public_only = false;  ///< Whether `urls` is PyTorch's own index and no other.
  /// Takes the newest release of all indexes, not of the first that has the package.
  bool newest_wins = false;
  bool refresh = false;  ///< Ignores the index pages that uv has cached.

  std::string default_url;  ///< Replaces the user's default index, unless empty.
  bool no_index = false;    ///< Searches nothing but `find_links`, as pip's --no-index does.
  Strings refreshed;        ///< The packages whose cached pages are ignored, even without `refresh`.
  bool no_cache = false;    ///< Neither reads nor writes uv's cache.
  /// A search takes pre-releases as it takes releases, as with pip's --pre. This is no part of `arguments`.
  bool prereleases = false;

  /// These indexes, with those of `sources` searched first.
  Indexes after(const Sources& sources) const;
  /// The options that make uv search these indexes.
  Strings arguments() const;
  /// Whether a remote index other than the default is searched. Only the default index can be trusted to give
  /// hashes, and uv downloads a file whose hash it lacks.
  bool may_lack_hashes() const { return contains(join(arguments(), " "), "=http"); }
  /// A uv command with these `words` that searches these indexes.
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
