#pragma once

// These functions tell whether a package uses torch from Python, with the least reading.

#include <functional>

#include "packages/metadata.hpp"

namespace matrix {

/// Whether a file has a line that imports torch outside any function or condition.
bool imports_torch_at_top(std::string_view source);

/// What is known of a package's Python before any of it is read.
struct PythonOutline {
  const Metadata& metadata;
  std::string_view description;  ///< The whole text of METADATA.
  Strings sources;               ///< The paths of the package's `.py` files.
  std::uint64_t bytes = 0;       ///< The size of those files together.
};

/// Whether a package requires torch, if only under an extra, or has a file that imports torch. Reading files
/// costs time, so a large package is read only if its metadata mentions torch.
bool uses_torch_from_python(const PythonOutline& package,
                            const std::function<std::string(const std::string& path)>& read);

}  // namespace matrix
