#pragma once

#include "commands/check/pairing.hpp"

namespace matrix {

/// Gives each pair its static verdict, each row what its binaries need, and the run what was not checked.
/// A side that cannot be had leaves its cells without a verdict, unless it is a local file that cannot be
/// read: that is a BadInput. `announce` gets lines of progress, from any thread.
void check_pairs(const Toolbox& tools, Pairing& pairing, int cores,
                 const std::function<void(const std::string&)>& announce);

}  // namespace matrix
