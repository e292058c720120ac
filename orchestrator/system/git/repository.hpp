#pragma once

#include <optional>

#include "system/files/files.hpp"

namespace matrix::git {

/// The reference under which a mirror keeps its remote's HEAD.
inline constexpr std::string_view remote_head = "refs/origin/HEAD";

/// Whether `ref` is a full commit id of 40 hexadecimal digits.
bool is_full_id(std::string_view ref);

/// Creates an empty mirror: a bare repository into which a remote one is fetched.
void init_mirror(const fs::path& mirror);

/// Returns the full id of the commit that a tag, a branch, HEAD, or a short or full id names in a mirror, or
/// nothing if the mirror lacks it.
std::optional<std::string> find_commit(const fs::path& mirror, const std::string& ref);

/// Returns the commit that `steps` such as `~4` or `^2` lead to from `commit`, or nothing if there is none.
std::optional<std::string> ancestor(const fs::path& mirror, const std::string& commit,
                                    const std::string& steps);

}  // namespace matrix::git
