#pragma once

#include "text/text.hpp"

namespace matrix {

/// A model of GPU.
struct Gpu {
  std::string name;          ///< Such as "RTX 5090", or the architecture if only that was given.
  std::string architecture;  ///< "sm_120" or "gfx942"
};

/// The kernels of source files that were compiled for the same targets.
struct CodeBundle {
  /// The targets, sorted: "sm_90" and "sm_90a" for machine code, "compute_80" for PTX, "gfx942" for AMD's
  /// code.
  Strings targets;
  std::size_t count = 0;  ///< How many fat binaries, or AMD offload bundles, have these targets.
};

/// The GPU code of a binary.
struct DeviceCode {
  std::vector<CodeBundle> bundles;
  std::string ptx_isa;  ///< The newest ISA version of the binary's PTX, such as "8.5"; empty without PTX.

  /// The targets of all bundles, sorted and without repeats.
  Strings targets() const;
};

/// Which GPUs can run a build, and which driver the build needs.
struct GpuCoverage {
  Strings code;         ///< The targets that the build was compiled for.
  Strings native;       ///< The architectures that the build's machine code runs on.
  Strings through_ptx;  ///< The architectures for which the driver has to compile the build's PTX.
  Strings partly;       ///< The architectures in the two lists above that can run only some of the kernels.
  std::string oldest_driver;  ///< The oldest NVIDIA driver that runs the machine code; empty if unknown.
  /// The oldest driver that can compile the PTX; empty if not needed or unknown.
  std::string oldest_ptx_driver;
};

}  // namespace matrix
