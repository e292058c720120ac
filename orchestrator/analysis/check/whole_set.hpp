#pragma once

#include "analysis/check/check_plan.hpp"
#include "services/project_files/lock_file.hpp"

namespace matrix {

/// The contents of the files given to `check -r`: either requirements, joined with those of the command line,
/// or one lock file.
struct SetFiles {
  RequirementsFile requirements;
  std::optional<LockFile> lock;
};
/// Reads the request's `set_files`. Throws BadInput for a faulty file, or for anything named beside a lock.
SetFiles read_set_files(const CheckRequest& options);

/// Resolves the set, and plans a row for torch and a row for each package whose binaries use torch. The
/// columns are the torches of `options`, or else the set's own torch.
CheckPlan pair_set(const CheckServices& services, const SetFiles& files, const CheckRequest& options);

/// Adds the rows that `pair_set` would make for `set` to a plan that has only its torches.
void add_set(const CheckServices& services, ResolvedSet set, const std::string& python, CheckPlan& plan);

}  // namespace matrix
