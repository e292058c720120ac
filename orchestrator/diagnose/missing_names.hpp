#pragma once

#include <optional>

#include "model/imports.hpp"

namespace matrix {

/// The module or the name that the last such error of Python's in `text` says is missing, with the frames of
/// the traceback before it as the fault's `chain`. A top-level module that is not installed does not count,
/// nor does a circular import.
std::optional<ImportFault> missing_name_in(std::string_view text);

}  // namespace matrix
