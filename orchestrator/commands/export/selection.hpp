#pragma once

#include "model/export_manifest.hpp"

namespace matrix {

/// Which builds of a run are exported, and whether package indexes are written for them.
struct ExportRule {
  Strings only;                    ///< Patterns of row names; empty for all rows.
  bool passed_everywhere = false;  ///< Exports only rows that passed in every cell that is not excluded.
  bool index = false;              ///< Whether each torch on which anything passed gets a package index.
};

/// Lists the builds of a run that passed on some column, and gives each a folder name. The builds have no
/// files yet, and the indexes are still empty.
ExportManifest select_exports(const Run& run, const ExportRule& rule);

}  // namespace matrix
