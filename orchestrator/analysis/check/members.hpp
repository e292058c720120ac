#pragma once

#include "analysis/check/pairing.hpp"

namespace matrix {

/// Fills `members` from the wheels of a set, other than its `torch`. Gives a side for each that uses torch,
/// and for each that could not be read.
std::vector<Side> read_members(const CheckServices& services, const Packages& wheels,
                               const std::optional<Package>& torch, const std::string& python,
                               std::vector<Member>& members);

}  // namespace matrix
