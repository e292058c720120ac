#pragma once

#include "model/package.hpp"

namespace matrix {

/// The wheels of a pylock.toml that uv has made for one platform from the root folder: the best of each
/// package.
Packages read_pylock(std::string_view text);

}  // namespace matrix
