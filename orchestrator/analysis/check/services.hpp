#pragma once

#include "analysis/analyzer/analyzer.hpp"
#include "services/pythons/pythons.hpp"
#include "services/resolve/resolver.hpp"

namespace matrix {

/// The services needed to judge wheels without installing them: chiefly a resolver that finds the wheels for
/// one machine, and the analyzer that reads and judges them.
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
