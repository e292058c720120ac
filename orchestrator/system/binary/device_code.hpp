#pragma once

#include "system/files/files.hpp"

namespace matrix {

/// The GPU code in an ELF file's sections, sorted: "sm_75" for machine code, "compute_75" for PTX, "hip" for
/// AMD's. Empty if there is none, or if the file is not ELF.
Strings read_device_code(const fs::path& path);

}  // namespace matrix
