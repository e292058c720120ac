#pragma once

#include <optional>

#include "model/machine.hpp"
#include "model/package.hpp"

namespace matrix {

/// The wheels of a pylock.toml that uv has made for one platform from the root folder: the best of each
/// package.
Packages read_pylock(std::string_view text);
/// The source package of the first entry of such a file.
std::optional<Package> read_source(std::string_view text);
/// The remote wheels of a uv.lock that have no hash: each package's best for `platform`. If that names no
/// Python, the oldest Python that the lock allows is taken.
Packages read_unhashed(std::string_view text, Platform platform);

/// The one that an installer would take; null if none fits.
const Package* best_wheel(const Packages& wheels, const Platform& platform);

}  // namespace matrix
