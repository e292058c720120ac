#pragma once

#include "services/tools/toolbox.hpp"

namespace matrix {

/// The landmarks of the headers under torch's include/.
Strings find_landmarks(const fs::path& include);

/// Compiles those headers, and gives the layouts of their types as `layout_entries` does. Throws an
/// InfrastructureError without a compiler for that processor, and where the headers do not compile.
Strings compile_layouts(const Toolbox& tools, const fs::path& include, const std::string& version,
                        const std::string& cpu);

}  // namespace matrix
