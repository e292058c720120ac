#pragma once

// These functions find conflicts that show only when packages are installed together.

#include "abi/package_facts.hpp"

namespace matrix {

/// One clash for each pair of packages that install different files at one path. If such a file is a library
/// of the CUDA toolkit, the clash names the file in `library`.
std::vector<Clash> find_shared_paths(const std::vector<const PackageFacts*>& packages);
/// One clash for each pair of packages whose binaries register the same operator namespace with torch.
std::vector<Clash> find_shared_namespaces(const std::vector<const PackageFacts*>& packages);

}  // namespace matrix
