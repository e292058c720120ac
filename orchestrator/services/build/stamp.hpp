#pragma once

#include "system/files/files.hpp"

namespace matrix {

/// Gives a wheel a local version that names this version of torch, as in "1.0+torch.2.7.1.cu126", and a
/// requirement on exactly that torch. The file is renamed in its folder. Throws BadBinary for a faulty wheel.
void stamp_wheel(const fs::path& wheel, const std::string& torch);

}  // namespace matrix
