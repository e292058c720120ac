#pragma once

#include "services/tools/toolbox.hpp"

namespace matrix {

/// The first line of a child's output that tells of a full or read-only disk, of a lack of memory, or of a
/// process that was killed from outside; empty if none does.
std::string shortage_in(std::string_view output);

/// Call this before blaming a package for a child's failure. It throws an InfrastructureError with the state
/// `error` if this machine may be the cause: the child or a descendant was killed from outside, or memory or
/// disk space ran out.
void rule_out_shortage(const Toolbox& tools, const Outcome& outcome);

}  // namespace matrix
