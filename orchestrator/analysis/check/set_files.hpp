#pragma once

// The first half of the one way in for `check -r`, `find -r` and `find --from`: what the files say by
// themselves. It comes before a command's services are made, since it may tell the machine. The second half
// is in set_contents.hpp.

#include "analysis/check/check_plan.hpp"
#include "services/project_files/set_form.hpp"

namespace matrix {

/// A set as a user gave it. At most one of `form` and `installed` is set.
struct SetFiles {
  std::string name;  ///< The paths, for messages.
  /// The lines of requirements files, and the requirements of the command line.
  RequirementsFile requirements;
  SetFormPointer form;                            ///< A project, a lock or a listing.
  std::shared_ptr<const InstalledSet> installed;  ///< The folder of an environment, a root or an image.
  MachineSpec machine;  ///< What the user stated of the machine, with what the files tell of the rest.
  Strings addresses;    ///< Texts with URLs whose passwords are secret.
};

/// Reads the request's `set_files`, in whichever form each is; "-" is standard input. `stated` is the machine
/// that the user described, and `cache` the cache's folder, or empty for the default. Throws BadInput for a
/// faulty file, for one of no known form, and for two that are each a whole set.
SetFiles read_set_files(const CheckRequest& request, const MachineSpec& stated, const std::string& cache,
                        const Listener& listener);

/// The machine `stated`, with the fields that it leaves empty taken from `defaults`.
MachineSpec with_defaults(MachineSpec stated, const MachineSpec& defaults);

}  // namespace matrix
