#pragma once

#include "system/binary/shared_object.hpp"

namespace matrix {

/// Reads the imports and exports of a Windows library. The library's own name is the last part of `name`, or
/// else of `path`. An import or export by ordinal is called "#12". Delay-loaded imports fail only when they
/// are called, and are left out. Throws BadBinary if the file is not PE, or is cut off or corrupt.
SharedObject read_pe(const fs::path& path, ReadDepth depth = ReadDepth::whole, const std::string& name = {});

}  // namespace matrix
