#pragma once

#include "model/export_manifest.hpp"
#include "system/files/files.hpp"

namespace matrix {

/// The build's wheel, whose path is relative to the export's folder; null if the build left plain files.
const ExportedFile* wheel_of(const ExportedBuild& build);

/// Writes a package index (the pages of PEP 503, with the metadata files of PEP 658) for the wheels that
/// passed on the torch that `index` names, and records in `index` what was written and how to install from
/// it. `top` is the export's folder, and `url` is where that folder is served. Throws BadInput for two
/// different files of one name.
void write_index(const fs::path& top, const std::vector<ExportedBuild>& builds, const RunInfo& run,
                 const std::string& url, ExportedIndex& index);

}  // namespace matrix
