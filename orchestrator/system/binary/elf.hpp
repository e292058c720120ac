#pragma once

#include "system/binary/shared_object.hpp"

namespace matrix {

/// Reads the imports, exports and needed libraries of an ELF file. Throws BadBinary if the file is not ELF,
/// or is cut off or corrupt. The message calls the file `name`, if that is given.
SharedObject read_elf(const fs::path& path, ReadDepth depth = ReadDepth::whole, const std::string& name = {});

}  // namespace matrix
