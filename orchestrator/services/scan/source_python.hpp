#pragma once

#include "abi/package_facts.hpp"
#include "services/scan/source_archive.hpp"

namespace matrix {

/// What a source package would install, found without running any of it: its metadata, its Python, and
/// whether it has code that is compiled against torch.
PackageFacts read_source_python(const Package& source, const SourceArchive& archive);

}  // namespace matrix
