#pragma once

#include "commands/bisect/route.hpp"
#include "history/bisection.hpp"
#include "services/execute/executor.hpp"

namespace matrix {

/// Tries the stops of a route, each as a grid of one cell, through the same cache as any run.
class Trials {
 public:
  Trials(Workshop& workshop, const MatrixFile& matrix, const Route& route, RunOptions options, fs::path logs,
         Listener listener);

  /// Good for as long as this object lives.
  Line line();

 private:
  Trial run(const Stop& stop);
  std::optional<Trial> check(const Stop& stop);

  Workshop& workshop_;
  Lookups lookups_;
  const MatrixFile& matrix_;
  const Route& route_;
  RunOptions options_;
  fs::path logs_;
  Listener listener_;
};

}  // namespace matrix
