#pragma once

#include <optional>

#include "system/files/files.hpp"

namespace matrix::git {

/// The reference under which a mirror keeps its remote's HEAD.
inline constexpr std::string_view remote_head = "refs/origin/HEAD";

bool is_full_id(std::string_view ref);

/// Makes an empty mirror.
void init_mirror(const fs::path& mirror);

/// The full id of the commit that a tag, a branch, HEAD, or a short or full id names in a mirror.
std::optional<std::string> find_commit(const fs::path& mirror, const std::string& ref);

struct Submodule {
  std::string path;
  std::string url;  ///< Made absolute.
  std::string commit;
};

/// Writes a commit of the mirror of `url` into `folder`, with a `.git` that has its history and tags, for
/// builds that ask git for their version. Gives the submodules that are still to be filled in.
std::vector<Submodule> check_out(const fs::path& mirror, const std::string& url, const std::string& commit,
                                 const fs::path& folder);

/// The commit that the checkout whose top is `tree` is at; empty if it is no such thing.
std::string head_of(const fs::path& tree);
/// Gives `copy`, a copy of the files of that checkout, a `.git` of its own at the same commit.
void copy_history(const fs::path& tree, const fs::path& copy);

}  // namespace matrix::git
