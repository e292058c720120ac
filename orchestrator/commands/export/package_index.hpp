#pragma once

#include "model/export_manifest.hpp"
#include "system/files/files.hpp"

namespace matrix {

/// The build's wheel, whose path is relative to the export's folder; null if the build left plain files.
const ExportedFile* wheel_of(const ExportedBuild& build);

/// Writes a package index (the pages of PEP 503, with the metadata files of PEP 658) for the wheels under
/// `top` that passed on the index's torch, and lists them in `index`. Returns a warning for each wheel that
/// the index refuses to a Python. Throws BadInput for two different files of one name.
Strings write_index(const fs::path& top, const std::vector<ExportedBuild>& builds, const Run& run,
                    ExportedIndex& index);

/// Writes one index for the stamped wheels of all torches, in the folder that holds the torches' own indexes,
/// and names it in `manifest`. An installer picks from it by each wheel's requirement on torch. Returns
/// warnings.
Strings write_joint_index(const fs::path& top, const Run& run, ExportManifest& manifest);

}  // namespace matrix
