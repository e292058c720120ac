#pragma once

#include "system/files/files.hpp"

namespace matrix::git {

/// All of a repository that a build may ask git for its version.
struct History {
  std::string commit;  ///< The full id.
  StringMap tags;      ///< Those of the commit and its ancestors: by full name, the id of what each names.
  Strings shallow;     ///< The commits whose parents a shallow clone lacks.

  /// The same text for the same history.
  std::string text() const;
};

History history_of(const fs::path& repository, const std::string& commit);

struct Submodule {
  std::string path;
  std::string url;  ///< Made absolute.
  std::string commit;
};

/// Writes a commit of the mirror of `url` into `folder`, with a `.git` that has its history. Gives the
/// submodules that are still to be filled in.
std::vector<Submodule> check_out(const fs::path& mirror, const std::string& url, const History& history,
                                 const fs::path& folder);

/// The commit that the checkout whose top is `tree` is at; empty if it is no such thing.
std::string head_of(const fs::path& tree);

/// The paths in a checkout's index, a line each, with the commit of each submodule.
std::string staged_names(const fs::path& tree);

/// Gives `copy`, a copy of the files of that checkout, a `.git` of its own with the same index. The tracked
/// files in `as_committed`, which the copy lacks, are written as the commit has them.
void copy_history(const fs::path& tree, const History& history, Strings as_committed, const fs::path& copy);

}  // namespace matrix::git
