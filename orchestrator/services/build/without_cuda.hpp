#pragma once

// A build against a CUDA torch with no nvcc that fits it. Projects look for a toolkit by themselves, and so
// does torch's CMake package; none of them must find or need one.

#include "system/files/files.hpp"

namespace matrix {

/// The PATH value `path` without any nvcc. A folder that has nvcc among other programs is replaced by a
/// folder of links in `scratch`.
std::string path_without_nvcc(const std::string& path, const fs::path& scratch);

/// Makes torch's `cpp_extension` find no CUDA toolkit in the environment that has this `site_packages`. No
/// variable can, since it falls back on /usr/local/cuda.
void hide_cuda_from_python(const fs::path& site_packages);

/// Replaces the CMake package of the torch in a build's environment by one that has only the CPU libraries.
void confine_cmake_to_cpu(const fs::path& torch_folder);

}  // namespace matrix
