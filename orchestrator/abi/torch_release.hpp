#pragma once

#include "model/torch_summary.hpp"
#include "system/binary/symbols.hpp"

namespace matrix {

/// What a recorded torch offers to extensions, and what its headers compile into them.
struct TorchRelease {
  const TorchSummary* summary = nullptr;
  SymbolSet exports;    ///< Of all its own libraries.
  SymbolSet layouts;    ///< As `layout_entries` writes them. Empty if its headers were not compiled.
  SymbolSet landmarks;  ///< See Imprints.
};
using TorchReleases = std::vector<const TorchRelease*>;

/// Each version once.
Strings versions_of(const TorchReleases& releases);

}  // namespace matrix
