#pragma once

#include "system/binary/shared_object.hpp"

namespace matrix {

/// Reads a library with `read_elf` or `read_pe`, chosen by the file's first bytes. For a Mach-O file, only
/// `machine` is set.
SharedObject read_shared_object(const fs::path& path, ReadDepth depth = ReadDepth::whole,
                                const std::string& name = {});

/// Whether the name ends in ".dll" or ".pyd", in upper or lower case.
bool is_windows_name(std::string_view name);

}  // namespace matrix
