#pragma once

#include <vector>

#include "system/files/files.hpp"

namespace matrix::git {

struct Commit {
  std::string id;
  std::string subject;
  std::int64_t time = 0;  ///< When it was committed, in seconds since 1970.
};

/// The commit with this full id.
Commit read_commit(const fs::path& repository, const std::string& id);

/// Returns the commits from `old` to `young`, both included, each a parent of the next. The path follows
/// first parents wherever they lead to `old`, so a merged branch is one step. Empty if `old` is not an
/// ancestor of `young`.
std::vector<Commit> commits_between(const fs::path& repository, const std::string& old,
                                    const std::string& young);

/// The newest commit that both descend from; empty if there is none.
std::string merge_base(const fs::path& repository, const std::string& one, const std::string& other);

}  // namespace matrix::git
