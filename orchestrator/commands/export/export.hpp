#pragma once

#include "commands/export/selection.hpp"
#include "session/options.hpp"

namespace matrix {

struct ExportOptions : Places {
  std::string run;
  std::string output;
  std::string url;  ///< Where `output` will be served; if empty, it is used where it lies.
  ExportRule rule;
};

/// Copies the builds of a stored run that the rule selects out of the cache.
ExportManifest export_run(const ExportOptions& options);

}  // namespace matrix
