#pragma once

#include "model/export_manifest.hpp"

namespace matrix {

struct ExportRule {
  Strings only;  ///< Patterns of rows; none stands for all.
  bool passed_everywhere = false;
  bool index = false;  ///< Each torch on which anything passed gets a package index, with nothing in it yet.
};

/// The builds of a run that passed on some column, each with a folder of its own and no files yet.
ExportManifest select_exports(const Run& run, const ExportRule& rule);

}  // namespace matrix
