#pragma once

#include "model/package.hpp"
#include "packages/requirement.hpp"
#include "services/project_files/pip_settings.hpp"
#include "services/tools/uv.hpp"

namespace matrix {

/// A package of a set that has no wheel to read, since it is built from its source or lies on another
/// machine.
struct UnreadablePackage {
  std::string name;    ///< Empty if only a build could tell.
  std::string label;   ///< What a report calls the package.
  std::string reason;  ///< A sentence with the file and the line.
  Marker marker;
  Url source;  ///< The package's source archive, if its address is known.
  std::string
      requirement;  ///< Otherwise, a requirement by which an index gives that archive, if there is one.
  bool is_elsewhere = false;  ///< The package was installed from a path that this machine does not have.
};

/// The contents of pip's requirements files, and of the files that they include.
struct RequirementsFile {
  struct Line {
    std::string where;  ///< "file:line"
    Requirement requirement;
    Strings hashes;     ///< The SHA-256 hashes that the line allows.
    std::string index;  ///< The one index that the package may come from; empty for any.
  };

  std::vector<Line> lines;
  Strings constraints;
  Indexes indexes{.newest_wins = true};
  bool prereleases = false;
  /// For --no-binary: where each package, or ":all:", was named. --only-binary leaves an empty text.
  StringMap no_binary;
  bool prefers_wheels = false;  ///< --prefer-binary: an older wheel comes before a newer source package.
  Strings unjudged;             ///< A warning for each line that names no wheel.
  Strings with_variables;       ///< The lines that have a ${NAME}, as they were written.
  std::vector<UnreadablePackage> unreadable;  ///< The packages for which no index's release may stand in.
  Strings overrides;  ///< Requirements that replace whatever packages ask of these names.
  Strings provided;   ///< The names of packages that come from elsewhere, and are not resolved.
  /// The lines pin all that is installed, so nothing is added to them, and their hashes must match.
  bool no_deps = false;

  /// Adds a file's lines. `variables` fill in its ${NAME}s. Throws BadInput with the file and the line.
  void read(const fs::path& file, const StringMap& variables);
  /// Works as `read`, for a file whose text is at hand.
  void read_text(const std::string& text, const fs::path& file, const StringMap& variables);
  /// Adds one line of a requirements file, whose paths start from the folder `base`.
  void take_line(const std::string& line, const std::string& where, const fs::path& base,
                 const StringMap& variables);
  /// Adds those of pip's settings that change which files it picks. They come before any file's own options.
  void take(const PipSettings& settings);
  /// Adds one requirement, or the path or URL of a wheel. Throws BadInput that cites `where`.
  void add(const std::string& text, const std::string& where, const fs::path& base = {});
  /// Adds an exact version from a lock or a listing. A hash may have "sha256:" before it.
  void add_pin(const std::string& name, const std::string& version, const std::string& where,
               const Strings& hashes = {}, const std::string& index = {});
  /// Adds a package that is built from `place`, which is a folder or a URL. `requirement` has its name, if
  /// that is known, its extras and its marker. A project on this machine with no code to compile needs no
  /// verdict, so its requirements are added in its place.
  void add_source(const std::string& requirement, const std::string& place, const std::string& where);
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
  std::vector<UnreadablePackage> unreadable;

  /// Adds a release that is installed from its source, which is at the package's `url` if that is known.
  void add_unreadable(const Package& package, const std::string& where);
};

/// The most bytes that a requirements file or a lock may have.
inline constexpr std::size_t set_file_limit = 50'000'000;

/// Writes requirements to the file `name` in `folder`, and returns its path. Requirements reach uv in files,
/// where none can be taken for an option. They may hold a password, so they are kept out of the cache.
std::string write_requirements(const ScratchFolder& folder, const char* name, const Strings& requirements);

}  // namespace matrix
