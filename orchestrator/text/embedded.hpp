#pragma once

#include <map>
#include <string_view>

namespace matrix {

/// Files compiled into the binary by `matrix_embed` (cmake/embed.cmake): name to bytes.
using EmbeddedFiles = std::map<std::string_view, std::string_view>;

}  // namespace matrix
