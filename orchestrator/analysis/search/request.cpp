#include "analysis/search/request.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace matrix {

const Requirement* Request::named(const std::string& name) const {
  const auto found = std::ranges::find(packages, name, &Requirement::name);
  return found == packages.end() ? nullptr : &*found;
}

Requirement Request::torch() const {
  const Requirement* requirement = named("torch");
  return requirement == nullptr ? Requirement::lenient("torch") : *requirement;
}

bool Request::fixes_torch() const {
  const Requirement wanted = torch();
  return installed_torch || !wanted.url.empty() || !wanted.specifier.pinned().empty();
}

bool Request::wants_nightlies() const {
  return names_prerelease(torch()) || (installed_torch && is_prerelease(installed_torch->name)) ||
         (start && is_prerelease(lookup(start->versions, "torch")));
}

Priorities Request::priorities() const {
  Priorities order{.gives_reasons = gives_reasons};
  Strings names;
  for (const Requirement& one : packages) {
    const std::string had = start ? lookup(start->versions, one.name) : "";
    // A bare "torch" asks for an upgrade. Any other requirement that the set meets already asks for nothing.
    const bool is_met = !had.empty() && one.specifier.admits(had) && one.text != "torch";
    if (!is_met) names.push_back(one.name);
  }
  order.asked_for = {names.begin(), names.end()};
  const bool moves_torch = order.asked_for.contains("torch");
  if (!moves_torch && !installed_torch) names.emplace_back("torch");
  const auto split = !start        ? names.end()
                     : moves_torch ? std::ranges::find(names, "torch") + 1
                                   : names.begin();
  order.newest_first = {names.begin(), split};
  order.newest_then = {split, names.end()};
  if (start) order.installed = start->versions;
  if (start && !moves_torch) order.kept_first = "torch";
  return order;
}

bool is_prerelease(const std::string& text) {
  const std::optional<Version> version = Version::parse(text);
  return version && version->is_prerelease();
}

bool names_prerelease(const Requirement& requirement) {
  return std::ranges::any_of(split(requirement.specifier.text(), ','), [](const std::string& clause) {
    const std::size_t bound = clause.find_first_not_of("<>=~");
    return bound != std::string::npos && is_prerelease(clause.substr(bound));
  });
}

std::string pinned_to(const Requirement& requirement, const std::string& version) {
  if (!requirement.url.empty()) return requirement.text;
  const std::string extras = requirement.extras.empty() ? "" : "[" + join(requirement.extras, ",") + "]";
  return fmt::format("{}{}=={}", requirement.name, extras, version);
}

std::string pin_of(const Package& package) { return package.name + "==" + package.version; }

bool is_pure(const Package& package) { return package.url.file().ends_with("-any.whl"); }

}  // namespace matrix
