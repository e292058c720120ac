#pragma once

#include "analysis/check/set_contents.hpp"

namespace matrix {

/// Moves each of the set's packages without a wheel among its wheels, as its source archive, if there is one.
/// Such a package is then read as a wheel is. None of its code is run.
void add_source_archives(const CheckServices& services, SetContents& contents);

}  // namespace matrix
