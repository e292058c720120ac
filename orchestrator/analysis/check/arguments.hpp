#pragma once

// These functions interpret the command-line arguments that name an extension or a torch.

#include "analysis/check/services.hpp"

namespace matrix {

bool is_url(const std::string& argument);
bool is_path(const std::string& argument);
/// Turns a torch argument into a requirement: "2.3.1", "==2.3.1" and "torch==2.3.1" mean the same. Throws
/// BadInput for text that cannot be a requirement.
std::string torch_requirement(const std::string& argument);
/// The wheel at a path or a URL, with the credentials needed to fetch it.
Package wheel_at(const CheckServices& services, const std::string& argument);

}  // namespace matrix
