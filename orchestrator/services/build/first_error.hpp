#pragma once

#include <optional>

#include "model/evidence.hpp"

namespace matrix {

/// The first real error in a build's output, with the few lines that belong to it. Its first line stands
/// alone. Compilers, linkers and CMake come before the build tools that only pass their failure on.
std::string first_error(std::string_view output);

/// The reason, where a build failed for want of disk, memory, the network or Python's headers.
std::optional<NoVerdict> build_obstacle(std::string_view output);

/// Whether torch or CMake stopped a build for want of the right CUDA toolkit.
bool asks_for_nvcc(std::string_view output);

/// What the CMake files of a torch with CUDA stopped for want of: "the toolkit", "cuDNN", or nothing.
std::string lacking_for_torch(std::string_view output);

}  // namespace matrix
