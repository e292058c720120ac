#pragma once

// These functions tell whether the bytes that a server sends are those of the file that was resolved.

#include "model/package.hpp"
#include "system/fetch/transfer.hpp"

namespace matrix {

/// Throws InfrastructureError if the file that is being served has another size or ETag than `package`.
void require_version(const Package& package, const FileVersion& served);
/// Throws InfrastructureError if `package` has a hash, and that is not `sha256`.
void require_hash(const Package& package, const std::string& sha256);

}  // namespace matrix
