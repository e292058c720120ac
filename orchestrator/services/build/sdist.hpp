#pragma once

#include "services/tools/toolbox.hpp"

namespace matrix {

/// Unpacks a source package into `folder`, without its top folder if it has only one, as pip does. Throws
/// InfrastructureError.
void unpack_sdist(const Toolbox& tools, const fs::path& file, const fs::path& folder);

}  // namespace matrix
