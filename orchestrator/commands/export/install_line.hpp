#pragma once

#include "model/export_manifest.hpp"
#include "session/stored.hpp"

namespace matrix {

/// Sets in `index` the command that gives the environment in which its newest wheels passed: the torch, those
/// wheels, and every other package at its tested version. `url` is where the export's folder is served.
/// Returns a warning for each way in which no one command can give that environment.
Strings write_install_line(const Store& store, const Run& run, const std::vector<ExportedBuild>& builds,
                           const std::string& url, ExportedIndex& index);

}  // namespace matrix
