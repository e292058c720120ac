#include "gpu/visibility.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "packages/version.hpp"

namespace matrix {
namespace {

/// The devices that a list of numbers and starts of UUIDs names. The list ends at its first invalid entry.
std::vector<Device> named_in(const std::string& list, const std::vector<Device>& devices) {
  std::vector<Device> named;
  for (const std::string& written : split(list, ',')) {
    const std::string entry = lower(trim(written));
    // The UUID of a MIG instance does not tell which card the instance is a part of.
    if (entry.starts_with("mig-")) return devices;
    std::size_t place = 0;
    while (place < devices.size() && entry != std::to_string(place) &&
           !(entry.starts_with("gpu-") && lower(devices[place].uuid).starts_with(entry)))
      ++place;
    if (place == devices.size()) break;
    named.push_back(devices[place]);
  }
  return named;
}

}  // namespace

std::vector<Device> visible_to_cuda(std::vector<Device> devices, const StringMap& variables) {
  if (const auto list = variables.find("CUDA_VISIBLE_DEVICES"); list != variables.end())
    return named_in(list->second, devices);
  // By default CUDA puts the fastest GPU first, which is as a rule the newest.
  if (lookup(variables, "CUDA_DEVICE_ORDER") != "PCI_BUS_ID") {
    std::ranges::stable_sort(devices, [](const Device& one, const Device& other) {
      return version_less(other.gpu.architecture, one.gpu.architecture);
    });
  }
  return devices;
}

std::vector<Device> visible_to_rocm(std::vector<Device> devices, const StringMap& variables) {
  // HIP's list counts within ROCr's, and HIP takes CUDA's list where it has none of its own.
  for (const char* name :
       {"ROCR_VISIBLE_DEVICES",
        variables.contains("HIP_VISIBLE_DEVICES") ? "HIP_VISIBLE_DEVICES" : "CUDA_VISIBLE_DEVICES"}) {
    if (const auto list = variables.find(name); list != variables.end())
      devices = named_in(list->second, devices);
  }
  const Strings numbers = split(lookup(variables, "HSA_OVERRIDE_GFX_VERSION"), '.');
  if (numbers.size() != 3) return devices;
  const auto number = [&](std::size_t place) { return std::strtol(numbers[place].c_str(), nullptr, 10); };
  const std::string architecture = gfx_name(number(0), number(1), number(2));
  for (Device& device : devices) device.gpu = {architecture, architecture};
  return devices;
}

std::string gfx_name(long major, long minor, long stepping) {
  return fmt::format("gfx{}{:x}{:x}", major, minor, stepping);
}

}  // namespace matrix
