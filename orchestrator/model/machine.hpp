#pragma once

#include "model/gpu.hpp"
#include "packages/platform.hpp"

namespace matrix {

/// A description of a machine, from flags, from a matrix file or from the machine's own tools. An empty field
/// is not checked.
struct MachineSpec {
  PlatformName platform;
  std::string glibc;
  std::string glibcxx;  ///< The newest symbol version of the machine's libstdc++: "3.4.25".
  std::vector<Gpu> gpus;
  std::string driver;  ///< The version of the GPU's driver.
  /// Which of "platform", "glibc", "gpu" and "driver" were detected, not stated by the user.
  Strings detected;

  /// Whether the user stated any field, so that another machine than this host may be meant.
  bool is_given() const;
  /// The description for people: "linux-x86_64, glibc 2.28, H100 (sm_90), driver 550".
  std::string text() const;
};

/// The machine that a verdict is about. An empty field is unknown.
struct Machine {
  std::string name;
  std::string cpu;  ///< The processor's architecture, such as "x86_64".
  std::string glibc;
  Strings library_folders;  ///< The folders that the loader searches when nothing else leads to a library.
  System system = System::gnu_linux;
  MachineSpec stated;  ///< The machine's GPUs, and how the machine differs from the host that matrix runs on.
  bool foreign = false;  ///< None of the host's libraries would load on this machine.

  PlatformName platform() const { return {system, cpu}; }
  /// The platform that wheels must suit on this machine, with this version of Python.
  Platform with_python(std::string python) const { return {cpu, glibc, std::move(python), system}; }
  /// This machine, changed as `spec` says.
  Machine as_stated(const MachineSpec& spec) const;
  /// Everything that is known of the machine, whether stated or detected.
  MachineSpec described() const;
};

}  // namespace matrix
