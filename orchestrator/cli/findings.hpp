#pragma once

#include "model/findings.hpp"
#include "text/secrets.hpp"

namespace matrix {

/// Prints the answer of `doctor` or `explain`, as JSON or as text that ends in `closing`.
void emit_findings(const Findings& findings, const Secrets& secrets, bool json, const std::string& closing);

}  // namespace matrix
