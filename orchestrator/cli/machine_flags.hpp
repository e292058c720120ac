#pragma once

#include "cli/command.hpp"
#include "spec/machine_section.hpp"

namespace matrix {

/// Returns the command's `own` options, followed by --gpu, --driver, --glibc, --glibcxx and --platform.
std::vector<Option> with_machine_options(std::vector<Option> own, MachineFlags& words);
/// Removes and returns the last values of --gpu that name no GPU. --gpu takes all words up to the next flag,
/// so it may have swallowed the command's positional arguments.
Strings take_trailing_arguments(MachineFlags& words);

}  // namespace matrix
