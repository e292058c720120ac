#pragma once

// Reads the description of a target machine from flags or from a matrix file. Every fault throws BadInput.

#include "model/machine.hpp"
#include "spec/document.hpp"

namespace matrix {

/// The values of --gpu, --driver, --glibc, --platform and --glibcxx, as they were typed.
struct MachineFlags {
  Strings gpus;
  std::string driver;
  std::string glibc;
  std::string platform;
  std::string glibcxx;
};

/// Returns `base` with each field that `words` gives replaced.
MachineSpec read_machine(const MachineFlags& words, MachineSpec base = {});
/// Reads a matrix file's `machine:` section.
MachineSpec read_machine(const Node& map);

}  // namespace matrix
