#pragma once

// These functions turn the arguments of `find` into a request.

#include "analysis/check/whole_set.hpp"
#include "analysis/search/request.hpp"
#include "commands/find/find.hpp"

namespace matrix {

/// What the arguments and the files say by themselves.
struct FindInputs {
  RequirementsFile named;         ///< The requirements and the indexes of the command line.
  std::optional<SetFiles> files;  ///< Those of -r.
  std::optional<SetFiles> start;  ///< That of --from.
  MachineSpec machine;
  Strings addresses;  ///< Texts with URLs whose passwords are secret.
};

/// Throws BadInput.
FindInputs read_inputs(const FindOptions& options, const Listener& listener);
/// Makes `indexes` search the places of `more` too.
void add_places(const Indexes& more, Indexes& indexes);
/// The requirements of the command line, then those of -r, with the indexes of both. Throws BadInput if there
/// are none and no set to start from.
RequirementsFile requested_by(const FindInputs& inputs, const CheckServices& services,
                              const FindOptions& options, const std::string& python);
/// The request for this platform, with one requirement for each package name.
Request request_of(const RequirementsFile& file, const Platform& platform);

}  // namespace matrix
