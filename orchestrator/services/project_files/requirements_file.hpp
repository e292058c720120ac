#pragma once

#include "model/package.hpp"
#include "packages/requirement.hpp"
#include "services/project_files/pip_settings.hpp"
#include "services/tools/uv.hpp"

namespace matrix {

/// The contents of pip's requirements files, and of the files that they include.
struct RequirementsFile {
  struct Line {
    std::string where;  ///< "file:line"
    Requirement requirement;
    Strings hashes;  ///< The SHA-256 hashes that the line allows.
  };

  std::vector<Line> lines;
  Strings constraints;
  Indexes indexes{.newest_wins = true};
  bool prereleases = false;
  /// For --no-binary: where each package, or ":all:", was named. --only-binary leaves an empty text.
  StringMap no_binary;
  bool prefers_wheels = false;  ///< --prefer-binary: an older wheel comes before a newer source package.
  Strings unjudged;             ///< A warning for each line that is skipped because it names no wheel.
  Strings with_variables;       ///< The lines that have a ${NAME}, as they were written.

  /// Adds a file's lines. `variables` fill in its ${NAME}s. Throws BadInput with the file and the line.
  void read(const fs::path& file, const StringMap& variables);
  /// Adds those of pip's settings that change which files it picks. They come before any file's own options.
  void take(const PipSettings& settings);
  /// Adds one requirement, or the path or URL of a wheel. Throws BadInput that cites `where`.
  void add(const std::string& text, const std::string& where, const fs::path& base = {});
  /// Where pip was told to build this package from its source; empty if it was not.
  std::string must_build(const std::string& name) const;
  /// Whether pip takes a newer source package of this name before an older wheel.
  bool may_build(const std::string& name) const;
  /// Every URL in the files, and the lines that have variables.
  Strings addresses() const;
};

/// The wheels that a requirements file or a lock resolves to.
struct ResolvedSet {
  Packages wheels;
  Strings warnings;
  /// The text of each requirement whose wheel could not be had, with the reason.
  std::vector<std::pair<std::string, NoVerdict>> unpublished;
  /// The packages of `wheels` that an installer would build from source instead, each with the reason.
  StringMap built;
};

/// The most bytes that a requirements file or a lock may have.
inline constexpr std::size_t set_file_limit = 50'000'000;

/// Writes requirements to the file `name` in `folder`, and returns its path. Requirements reach uv in files,
/// where none can be taken for an option. They may hold a password, so they are kept out of the cache.
std::string write_requirements(const ScratchFolder& folder, const char* name, const Strings& requirements);

}  // namespace matrix
