#pragma once

// These functions read what a whole system's files say of its loader.

#include "services/trees/installed_set.hpp"

namespace matrix {

/// Fills in the library folders, the processor, the glibc and the bundled driver of a set that is a system.
void read_system_files(InstalledSet& set);

/// What the loader of a system would say on refusing torch's libraries. Empty if it would load them. The
/// libraries of a GPU's driver are taken to be there, since a container gets them from its host.
std::string torch_load_error(const InstalledSet& set);

}  // namespace matrix
