#pragma once

#include "analysis/check/set_contents.hpp"

namespace matrix {

/// Takes out of the set's unreadable packages each one whose source archive never names torch, and leaves a
/// warning in its place. Such a package has nothing to be judged for. None of its code is run.
void drop_sources_without_torch(const CheckServices& services, SetContents& contents);

}  // namespace matrix
