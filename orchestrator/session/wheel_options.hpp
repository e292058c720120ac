#pragma once

#include "analysis/check/set_files.hpp"
#include "session/options.hpp"
#include "spec/machine_section.hpp"

namespace matrix {

/// The options of the commands that judge wheels without installing them.
struct WheelOptions : MatrixOptions, CheckRequest {
  MachineFlags machine_words;
};

/// Reads the options' set files, if there are any, and sets their `machine` and `addresses`. The machine is
/// what the flags state, then what the matrix file states in `of_file`, then what the set and the torches
/// tell.
std::optional<SetFiles> read_machine_and_set(WheelOptions& options, const MachineSpec& of_file,
                                             const Listener& listener);

}  // namespace matrix
