#pragma once

#include "analysis/check/check_plan.hpp"

namespace matrix {

/// Reads the `wheels` of a resolved set, other than its `torch`, into `set_wheels`. Returns an input to check
/// for each wheel that uses torch, and for each wheel that could not be read.
std::vector<CheckInput> read_set_wheels(const CheckServices& services, const Packages& wheels,
                                        const std::optional<Package>& torch, const std::string& python,
                                        std::vector<SetWheel>& set_wheels);

}  // namespace matrix
