#pragma once

#include "analysis/analyzer/analyzer.hpp"
#include "services/pythons/pythons.hpp"
#include "services/resolve/resolver.hpp"

namespace matrix {

/// What it takes to judge wheels without installing them: a resolver that finds them for one machine, and the
/// analyzer that reads and judges them.
struct CheckServices {
  const Toolbox& tools;
  Resolver& resolver;
  Pythons& pythons;
  Analyzer& analyzer;
  const Listener& listener;

  /// The machine that wheels are chosen and judged for.
  const Machine& machine() const { return resolver.machine(); }
};

}  // namespace matrix
