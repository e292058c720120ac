#pragma once

#include "model/bisection.hpp"
#include "model/event.hpp"
#include "session/options.hpp"

namespace matrix {

/// The arguments of `matrix bisect`.
struct BisectOptions : MatrixOptions {
  std::string extension;  ///< A pattern that names the row to bisect.
  std::string torch;  ///< The column to stay on, for a search among commits; empty to search among torches.
  std::string good;   ///< The torch or commit that works.
  std::string bad;    ///< The torch or commit that fails.
  std::string python;
  std::string cause;  ///< The cause to follow; if empty, the cause at `bad`.
  std::string test;   ///< A pattern of the tests to follow; if empty, those that fail only at `bad`.
};

/// Finds the first bad torch or commit. Each step runs as a grid of one cell, through the same cache as any
/// run.
Unmasked<Bisection> bisect_matrix(const BisectOptions& options, const Listener& listener);

}  // namespace matrix
