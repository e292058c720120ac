#pragma once

#include "model/export_manifest.hpp"

namespace matrix {

/// Which builds of a run are exported, and whether package indexes are written for them.
struct ExportRule {
  Strings only;  ///< Glob patterns for the names of the extensions to export; empty for all.
  bool passed_everywhere =
      false;           ///< Exports only builds that passed on every torch that they were tried on.
  bool index = false;  ///< Whether each torch on which anything passed gets a package index.
};

/// Plans an export: lists the builds of a run that passed on some torch, and gives each a folder name.
/// Nothing is copied, so the manifest lists no files yet.
ExportManifest select_exports(const Run& run, const ExportRule& rule);

}  // namespace matrix
