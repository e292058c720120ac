#include "model/machine.hpp"

#include <fmt/format.h>

namespace matrix {

bool MachineSpec::is_given() const {
  const auto given = [&](const auto& field, const std::string& name) {
    return !field.empty() && !contains(detected, name);
  };
  return given(platform, "platform") || given(glibc, "glibc") || given(glibcxx, "glibcxx") ||
         given(gpus, "gpu") || given(driver, "driver");
}

std::string MachineSpec::text() const {
  Strings parts;
  if (!platform.empty()) parts.push_back(platform.text());
  if (!glibc.empty()) parts.push_back("glibc " + glibc);
  if (!glibcxx.empty()) parts.push_back("GLIBCXX_" + glibcxx);
  for (const Gpu& gpu : gpus)
    parts.push_back(gpu.name == gpu.architecture ? gpu.name
                                                 : fmt::format("{} ({})", gpu.name, gpu.architecture));
  if (!driver.empty()) parts.push_back("driver " + driver);
  return join(parts, ", ");
}

Machine Machine::as_stated(const MachineSpec& spec) const {
  Machine machine = *this;
  machine.stated = spec;
  if (!spec.platform.empty() && spec.platform != platform()) {
    machine.system = spec.platform.system;
    machine.cpu = spec.platform.cpu;
    machine.glibc.clear();
    machine.library_folders.clear();
    machine.foreign = true;
  }
  if (!spec.glibc.empty()) machine.glibc = spec.glibc;
  return machine;
}

MachineSpec Machine::described() const {
  MachineSpec spec = stated;
  if (spec.platform.empty()) spec.detected.emplace_back("platform");
  if (spec.glibc.empty() && !glibc.empty()) spec.detected.emplace_back("glibc");
  spec.platform = platform();
  spec.glibc = glibc;
  return spec;
}

}  // namespace matrix
