#pragma once

#include "model/evidence.hpp"
#include "model/run.hpp"

namespace matrix {

/// Settles a cell's state, detail and probes from its evidence. A pass must be earned, and our own trouble is
/// never a failure. With `require_gpu`, a cell whose GPU probes did not run has no verdict.
void judge(const Evidence& evidence, bool require_gpu, Cell& cell);

/// The loads of the row's own files that fail a cell even if the package swallowed the error: those refused
/// for a symbol, a symbol version, or a library of torch or CUDA, unless optional or loaded at a later try.
std::vector<FailedLoad> fatal_loads(const Evidence& evidence);

/// A package that Python took from elsewhere than where it is installed.
struct Shadow {
  std::string package;
  std::string imported;
  std::string hidden;
};
std::optional<Shadow> find_shadow(const Evidence& evidence);

/// Whether the same inputs would give the same evidence again: timeouts, slowdowns, flaky passes and trouble
/// would not.
bool is_repeatable(const Evidence& evidence, const Cell& cell);

}  // namespace matrix
