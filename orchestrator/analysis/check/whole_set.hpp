#pragma once

#include "analysis/check/pairing.hpp"
#include "services/project_files/lock_file.hpp"

namespace matrix {

/// What -r names: requirements, with those of the command line, or one lock.
struct SetFiles {
  RequirementsFile requirements;
  std::optional<LockFile> lock;
};
/// Throws BadInput.
SetFiles read_set_files(const CheckRequest& options);

/// A row for torch and for each package with a binary that uses it, against the set's torch or those of the
/// options.
Pairing pair_set(const CheckServices& services, const SetFiles& files, const CheckRequest& options);

/// Adds those rows to a pairing that has only its torches.
void add_set(const CheckServices& services, ResolvedSet set, const std::string& python, Pairing& pairing);

}  // namespace matrix
