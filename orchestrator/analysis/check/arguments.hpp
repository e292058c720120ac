#pragma once

// How an extension or a torch is named on the command line.

#include "analysis/check/services.hpp"

namespace matrix {

bool is_url(const std::string& argument);
bool is_path(const std::string& argument);
/// "2.3.1", "==2.3.1" and "torch==2.3.1" are one. Throws BadInput for what can be no requirement.
std::string torch_requirement(const std::string& argument);
/// The wheel at a path or a URL, with what it takes to fetch it.
Package wheel_at(const CheckServices& services, const std::string& argument);

}  // namespace matrix
