#pragma once

#include "commands/export/selection.hpp"
#include "session/options.hpp"

namespace matrix {

/// The arguments of `matrix export`.
struct ExportOptions : Directories {
  std::string run;     ///< The stored run to export from.
  std::string output;  ///< The folder to write.
  std::string url;     ///< Where `output` will be served; if empty, it is used where it lies.
  ExportRule rule;
};

/// Copies the builds of a stored run that the rule selects out of the cache.
ExportManifest export_run(const ExportOptions& options);

}  // namespace matrix
