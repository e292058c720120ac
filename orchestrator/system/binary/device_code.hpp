#pragma once

#include "system/binary/fat_binaries.hpp"
#include "system/files/files.hpp"

struct Elf;

namespace matrix {

// These functions find the GPU code in an ELF file.

/// The GPU code in the sections of an ELF file, which `file` holds open.
FatBinaries fat_binaries_in(Elf* elf, const Descriptor& file);

/// The targets of an ELF file's GPU code, sorted: "sm_90a" for machine code, "compute_75" for PTX, "gfx942"
/// for AMD's, or "hip" where that names none. Empty if there is no such code, or if the file is not ELF.
Strings read_device_code(const fs::path& path);

}  // namespace matrix
