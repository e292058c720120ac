#pragma once

#include <optional>

#include "model/machine.hpp"
#include "model/package.hpp"

namespace matrix {

/// The best wheel of each package in a pylock.toml that uv, run in the root folder, has made for one
/// platform.
Packages read_pylock(std::string_view text);
/// The source package of the first entry of a pylock.toml; empty if the entry has none.
std::optional<Package> read_source(std::string_view text);
/// The remote wheels of a uv.lock that have no hash, taking each package's best wheel for `platform`. If
/// `platform` names no Python, the oldest Python that the lock allows is taken.
Packages read_unhashed(std::string_view text, Platform platform);

/// The wheel that an installer would choose on `platform`; null if no wheel fits.
const Package* best_wheel(const Packages& wheels, const Platform& platform);

}  // namespace matrix
