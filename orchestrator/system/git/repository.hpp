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

/// The commit that steps such as `~4` or `^2` lead to.
std::optional<std::string> ancestor(const fs::path& mirror, const std::string& commit,
                                    const std::string& steps);

}  // namespace matrix::git
