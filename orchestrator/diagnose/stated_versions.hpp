#pragma once

#include "model/machine.hpp"

namespace matrix {

/// What a log or a bug report says, in passing, of the environment that it comes from.
struct StatedVersions {
  StringMap packages;  ///< The version of each installed package, by its normalized name.
  std::string python;  ///< Such as "3.10"; empty if the text does not say.
  MachineSpec machine;
  bool is_macos = false;
};

/// Reads the lines of installers, the "name: version" lines of reports, and the paths of tracebacks. What an
/// installer says that it installed counts over what other lines say.
StatedVersions stated_versions(std::string_view text);

/// The release of torch that a package's local version names, such as "2.9" for "2.2.0+cu128torch2.9.0" and
/// "2.1" for "2.1.2+pt21cu118". Empty if it names none.
std::string torch_in_local_version(const std::string& version);

}  // namespace matrix
