#pragma once

#include "model/evidence.hpp"

namespace matrix {

/// The top-level modules that a probe did not find, if nothing else made it fail.
Strings absent_modules(const ProbeEvidence& probe);

}  // namespace matrix
