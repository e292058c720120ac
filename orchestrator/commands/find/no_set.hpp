#pragma once

// What to say where the wishes have no set.

#include "analysis/search/install_line.hpp"
#include "analysis/search/search.hpp"

namespace matrix {

/// Whether any wish has no wheel at all. If it has a source package, the answer is how to build that.
bool explain_absent(const CheckServices& services, Stock& stock, Search& search, const Wishes& wishes,
                    const Installer& installer, Found& found);

/// Names the fewest wishes that conflict, and the nearest set that drops one of them.
void explain_conflict(const CheckServices& services, Search& search, const Wishes& wishes,
                      const Installer& installer, Found& found);

}  // namespace matrix
