#pragma once

#include "model/bisection.hpp"
#include "model/event.hpp"
#include "session/options.hpp"

namespace matrix {

struct BisectOptions : MatrixOptions {
  std::string extension;
  std::string torch;  ///< Given for a search among commits.
  std::string good;
  std::string bad;
  std::string python;
  std::string cause;
  std::string test;
};

/// Tries each step as a grid of one cell, through the same cache as any run.
Unmasked<Bisection> bisect_matrix(const BisectOptions& options, const Listener& listener);

}  // namespace matrix
