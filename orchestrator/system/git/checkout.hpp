#pragma once

#include "system/files/files.hpp"

namespace matrix::git {

/// The facts about a commit that a build may ask git for, as `git describe` does, to work out its version.
struct History {
  std::string commit;  ///< The full id.
  StringMap tags;      ///< The tags of the commit and its ancestors, from full name to object id.
  Strings shallow;     ///< The commits whose parents a shallow clone lacks.

  /// Returns all fields as one text, which is equal for equal histories.
  std::string text() const;
};

History history_of(const fs::path& repository, const std::string& commit);

struct Submodule {
  std::string path;
  std::string url;  ///< The URL, made absolute if it was relative to the parent's.
  std::string commit;
};

/// Writes the history's commit from `mirror`, the local copy of `url`, into `folder`, with a `.git` that has
/// that history. Returns the submodules, which the caller must still check out.
std::vector<Submodule> check_out(const fs::path& mirror, const std::string& url, const History& history,
                                 const fs::path& folder);

/// Returns the id of HEAD in the checkout `tree`. Empty if `tree` is not the top of a checkout with a commit.
std::string head_of(const fs::path& tree);

/// The paths in a checkout's index, a line each, with the commit of each submodule.
std::string staged_names(const fs::path& tree);

/// Gives `copy`, a copy of the files of the checkout `tree`, a `.git` of its own with the same index. The
/// tracked files in `as_committed`, which the copy lacks, are written as the commit has them.
void copy_history(const fs::path& tree, const History& history, Strings as_committed, const fs::path& copy);

}  // namespace matrix::git
