#pragma once

#include "model/package.hpp"
#include "packages/requirement.hpp"
#include "services/tools/uv.hpp"

namespace matrix {

/// What pip's requirements files say, with those that they include.
struct RequirementsFile {
  struct Line {
    std::string where;  ///< "file:line"
    Requirement requirement;
    Strings hashes;  ///< The SHA-256 that it allows.
  };

  std::vector<Line> lines;
  Strings constraints;
  Indexes indexes{.newest_wins = true};
  bool prereleases = false;
  Strings unjudged;  ///< A sentence for each line that names no wheel.

  /// Adds a file's lines. `variables` fill in its ${NAME}s. Throws BadInput with the file and the line.
  void read(const fs::path& file, const StringMap& variables);
  /// Adds one requirement, or the path or URL of a wheel. Throws likewise.
  void add(const std::string& text, const std::string& where, const fs::path& base = {});
  /// Every URL in it.
  Strings addresses() const;
};

/// The wheels of a set.
struct ResolvedSet {
  Packages wheels;
  Strings warnings;
  std::vector<std::pair<std::string, NoVerdict>> unpublished;  ///< By the requirement's text.
};

/// The most bytes that a requirements file or a lock may have.
inline constexpr std::size_t set_file_limit = 50'000'000;

/// Requirements reach uv in files, where nothing can become an option. They may hold a password, so not in
/// the cache.
std::string write_requirements(const ScratchFolder& folder, const char* name, const Strings& requirements);

}  // namespace matrix
