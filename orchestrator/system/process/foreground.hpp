#pragma once

#include "system/process/overlay.hpp"
#include "text/text.hpp"

namespace matrix {

/// Runs a program on our own terminal and streams, even after a signal has asked us to stop, and returns its
/// exit status as a shell would. Meanwhile Ctrl-C affects only that program. Throws InfrastructureError if
/// the program cannot start.
int run_in_foreground(const Strings& words, const StringMap& env, const Overlay& overlay = {});

}  // namespace matrix
