#pragma once

// These functions explain why no set of releases meets a request.

#include "analysis/search/install_line.hpp"
#include "analysis/search/set_search.hpp"

namespace matrix {

/// Returns true if a requested package has no wheel at all, and says so in `found`. If the package has a
/// source distribution, `found` says how to build that.
bool explain_absent(const CheckServices& services, IndexClient& client, SetSearch& search,
                    const Request& request, const Installer& installer, Found& found);

/// Writes into `found` the fewest parts of the request that conflict, and the nearest set that drops one
/// part.
void explain_conflict(const CheckServices& services, SetSearch& search, const Request& request,
                      const Installer& installer, Found& found);

}  // namespace matrix
