#pragma once

// The cache and the state folder may hold the user's files under any name, also one that we would have
// chosen.

#include <functional>

#include "system/files/files.hpp"

namespace matrix {

/// Whether nothing has this path, not even a broken link.
bool is_vacant(const fs::path& path);

/// The first `size` bytes of a regular file. Empty for a link, a folder, or a file that cannot be read.
std::string opening_of(const fs::path& file, std::size_t size = std::string::npos);

/// Returns `wanted` if that is usable, or else the first usable one of `name-2.ext`, `name-3.ext` and so on.
fs::path first_usable(const fs::path& wanted, const std::function<bool(const fs::path&)>& is_usable);

}  // namespace matrix
