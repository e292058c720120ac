#pragma once

// Functions that read the output of a failed build.

#include <optional>

#include "model/evidence.hpp"

namespace matrix {

/// The first real error in a build's output, with the few lines that belong to it. The first line of the
/// result makes sense alone. Errors of compilers, linkers and CMake are preferred to those of build tools
/// that only pass a failure on.
std::string first_error(std::string_view output);

/// The reason to give no verdict, if the build lacked disk space, memory, the network or Python's headers;
/// otherwise empty.
std::optional<NoVerdict> build_obstacle(std::string_view output);

/// Whether torch or CMake stopped a build for want of the right CUDA toolkit.
bool asks_for_nvcc(std::string_view output);

/// What the CMake files of a CUDA torch could not find: "the toolkit", "cuDNN", or an empty string.
std::string lacking_for_torch(std::string_view output);

}  // namespace matrix
