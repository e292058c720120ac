#pragma once

#include "commands/session.hpp"
#include "services/scan/wheel_reader.hpp"

namespace matrix {

/// Those of a package's declared dependencies that have a library which it needs, and which neither it, torch
/// nor the machine has. Their wheels' directories tell. One that cannot be had is passed over, with a note.
std::vector<PackageFacts> dependencies_with_libraries(Session& session, const WheelReader& reader,
                                                      const PackageFacts& package, const Indexes& indexes,
                                                      const std::string& python);

}  // namespace matrix
