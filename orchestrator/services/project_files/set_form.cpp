#include "services/project_files/set_form.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "packages/wheel_name.hpp"
#include "services/project_files/conda_names.hpp"
#include "services/project_files/pylock.hpp"

namespace matrix {

bool DeclaredSet::names_torch() const {
  const auto is_torch = [](const std::string& name) { return distribution_of_conda(name) == "torch"; };
  return std::ranges::any_of(requirements.lines,
                             [](const auto& line) { return line.requirement.name == "torch"; }) ||
         std::ranges::count(requirements.unreadable, "torch", &UnreadablePackage::name) > 0 ||
         std::ranges::count(locked.unreadable, "torch", &UnreadablePackage::name) > 0 ||
         std::ranges::any_of(locked.unpublished,
                             [](const auto& one) { return required_name(one.first) == "torch"; }) ||
         find_package(locked.wheels, "torch") != nullptr ||
         std::ranges::any_of(conda.packages, is_torch, &Package::name) ||
         std::ranges::any_of(conda.specs, is_torch, required_name);
}

std::string choose_python(const std::string& preferred, const Specifier& allowed, const Packages& torches,
                          const Machine& machine) {
  constexpr int oldest_minor = 6;
  constexpr int newest_minor = 20;
  Strings versions{preferred};
  const int start = number_after(preferred, "3.");
  for (int distance = 1; distance <= newest_minor - oldest_minor; ++distance) {
    for (const int minor : {start + distance, start - distance}) {
      if (minor >= oldest_minor && minor <= newest_minor) versions.push_back(fmt::format("3.{}", minor));
    }
  }
  // A range such as "==3.10.12" allows neither the first release of 3.10 nor its last.
  const auto is_allowed = [&](const std::string& version) {
    return allowed.admits(version) || allowed.admits(newest_patch(version)) ||
           minor_version(allowed.pinned()) == version;
  };
  Platform platform = machine.with_python("");
  platform.glibc.clear();
  for (const std::string& version : versions) {
    platform.python = version;
    if (is_allowed(version) && best_wheel(torches, platform) != nullptr) return version;
  }
  const auto found = std::ranges::find_if(versions, is_allowed);
  return found == versions.end() ? preferred : *found;
}

MachineSpec machine_of_platforms(const std::vector<PlatformName>& platforms) {
  const auto is_first = [&](const PlatformName& one) { return one == platforms.front(); };
  if (platforms.empty() || !std::ranges::all_of(platforms, is_first)) return {};
  return {.platform = platforms.front(), .detected = {"platform"}};
}

std::vector<PlatformName> platforms_of(const Packages& wheels) {
  std::vector<PlatformName> found;
  for (const Package& wheel : wheels) {
    const auto name = WheelName::parse(wheel.url.file());
    if (name && !name->tag.platform().empty()) found.push_back(name->tag.platform());
  }
  return found;
}

}  // namespace matrix
