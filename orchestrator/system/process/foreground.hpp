#pragma once

#include "system/process/overlay.hpp"
#include "text/text.hpp"

namespace matrix {

/// Runs a program on our own terminal and streams, even after a signal has asked us to stop, and gives its
/// exit status as a shell would. Ctrl-C is the program's alone meanwhile. Throws InfrastructureError if it
/// cannot start.
int run_in_foreground(const Strings& words, const StringMap& env, const Overlay& overlay = {});

}  // namespace matrix
