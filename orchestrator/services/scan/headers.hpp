#pragma once

// Functions that read torch's C++ headers for the torch database.

#include "services/tools/toolbox.hpp"

namespace matrix {

/// The "file:line" of each assertion in the headers under torch's include/. These landmarks tell releases
/// apart.
Strings find_landmarks(const fs::path& include);

/// Compiles the headers under `include`, and returns the memory layouts of their types in the form of
/// `layout_entries`. Throws InfrastructureError if there is no compiler for the processor `cpu`, or the
/// headers do not compile.
Strings compile_layouts(const Toolbox& tools, const fs::path& include, const std::string& version,
                        const std::string& cpu);

}  // namespace matrix
