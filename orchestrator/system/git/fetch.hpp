#pragma once

#include "system/files/files.hpp"

namespace matrix::git {

/// Brings a mirror up to date with the branches, tags and HEAD of `url`, or fetches just `wanted` (a full
/// commit id or a "refs/..." name) if that is given. Either way it drops the references that are gone.
/// Throws InfrastructureError.
///
/// libgit2 has no time limit of its own, so a silent server ends this process with SIGALRM after `timeout`
/// seconds. Call it in a child process only.
void fetch(const fs::path& mirror, const std::string& url, const std::string& wanted,
           const StringMap& variables, int timeout);

}  // namespace matrix::git
