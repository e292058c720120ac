#pragma once

#include "model/torch_summary.hpp"
#include "system/binary/symbols.hpp"

namespace matrix {

/// What a recorded torch release offers to extensions, and what its headers compile into them.
struct TorchRelease {
  const TorchSummary* summary = nullptr;
  SymbolSet exports;  ///< The symbols that torch's own libraries export.
  /// The layouts of torch's types, as `layout_entries` writes them. Empty if the headers were not compiled.
  SymbolSet layouts;
  SymbolSet landmarks;  ///< The "file:line" of each assertion in torch's headers. See BuildFingerprint.
};
using TorchReleases = std::vector<const TorchRelease*>;

/// The versions of the releases, in their order and without repeats.
Strings versions_of(const TorchReleases& releases);

}  // namespace matrix
