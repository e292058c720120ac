#pragma once

#include "system/files/files.hpp"

namespace matrix {

/// Whether `package` is installed in the environment `prefix`, and each of its files has the hash that its
/// wheel's RECORD gives.
bool matches_its_record(const fs::path& prefix, const std::string& package);

}  // namespace matrix
