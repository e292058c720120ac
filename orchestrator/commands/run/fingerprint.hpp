#pragma once

#include "session/session.hpp"

namespace matrix {

/// A hash of a grid and of what the grid was made from: the matrix file, recipes, working trees and
/// `options`. The hash is equal on every machine that has the same files, whatever their paths.
std::string fingerprint(Session& session, const Grid& grid, const Strings& options);

}  // namespace matrix
