#pragma once

#include <optional>

#include "services/tools/toolbox.hpp"

namespace matrix {

/// The parts of PyTorch's index. The test channel holds release candidates.
enum class Channel { release, test, nightly };

/// The URL of PyTorch's index for a variant such as "cu121", on the mirror that MATRIX_TORCH_INDEX names if
/// that is set. An empty `variant` gives the channel's own index, which lists the files of all variants.
std::string variant_index(const Toolbox& tools, const std::string& variant,
                          Channel channel = Channel::release);

/// If `url` lies on PyTorch's index or on its mirror, returns the index of the CPU releases there, which
/// always lists torch.
std::optional<std::string> cpu_index_beside(const Toolbox& tools, const std::string& url);

}  // namespace matrix
