#pragma once

#include "analysis/search/install_line.hpp"
#include "analysis/search/search.hpp"

namespace matrix {

/// Writes into `found` why the search that ended in `resolution` has no set: the fewest parts of the request
/// that conflict, and the nearest set that gives up one part or overrides a declared pin.
void explain_no_set(const CheckServices& services, IndexClient& client, const Request& request,
                    const Resolution& resolution, const Installer& installer, Found& found);

}  // namespace matrix
