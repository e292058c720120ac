#pragma once

#include "session/session.hpp"

namespace matrix {

/// A hash of a grid and of what it was made from: the matrix file, recipes, working trees and `options`. It
/// is the same on every machine that has the same files, wherever they lie.
std::string fingerprint(Session& session, const Grid& grid, const Strings& options);

}  // namespace matrix
