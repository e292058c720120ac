#pragma once

#include <optional>

#include "model/machine.hpp"
#include "model/package.hpp"

namespace matrix {

/// The best wheel of each package in a pylock.toml that uv, run in the root folder, has made for one
/// platform. With `takes_sources`, a package without a wheel gives its source package.
Packages read_pylock(std::string_view text, bool takes_sources = false);
/// The source package of the first entry of a pylock.toml; empty if the entry has none.
std::optional<Package> read_source(std::string_view text);
/// Each package's best wheel for `platform` in a uv.lock, where that wheel is remote and has no hash.
Packages read_unhashed(std::string_view text, const Platform& platform);

/// The wheel that an installer would choose on `platform`; null if no wheel fits.
const Package* best_wheel(const Packages& wheels, const Platform& platform);

}  // namespace matrix
