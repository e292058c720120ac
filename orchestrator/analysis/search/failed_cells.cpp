#include "analysis/search/failed_cells.hpp"

#include <utility>

#include "services/trees/installed_set.hpp"

namespace matrix {
namespace {

/// The package of the plan's installed set that a row stands for; null if the row is a wheel.
const InstalledPackage* installed_package(const CheckPlan& plan, const CheckInput& row) {
  if (!plan.installed || !row.set_wheel) return nullptr;
  const Package& package = plan.set_wheels[*row.set_wheel].wheel;
  return package.url.text().empty() ? plan.installed->find(package.name) : nullptr;
}

}  // namespace

std::vector<FailedPackage> failed_wheels(const CheckPlan& plan, Run& run,
                                         const std::vector<Evidence>& evidence, const Indexes& of_set) {
  std::vector<FailedPackage> cases;
  for (std::size_t i = 0; i < plan.pairs.size(); ++i) {
    const auto& [row, column, place, dependencies] = plan.pairs[i];
    const CheckInput& extension = plan.extensions[row];
    Cell& cell = run.cells[place];
    if (!cell.cause || !(extension.wheel || extension.set_wheel)) continue;
    if (const InstalledPackage* own = installed_package(plan, extension); own != nullptr && !own->from_wheel)
      continue;
    CheckInput torch = plan.torches[column];
    torch.owns_set = false;
    const bool from_conda = (torch.column != nullptr && torch.column->kind == ColumnKind::conda) ||
                            (torch.installed && torch.installed->find("torch")->from_conda);
    FailedPackage& failed =
        cases.emplace_back(FailedPackage{&*cell.cause, &evidence[i], std::move(torch), cell.python,
                                         extension.set_wheel ? of_set : extension.indexes, from_conda});
    failed.searched = !cell.expected;
    for (const CheckInput& other : plan.extensions) {
      if (extension.set_wheel && other.set_wheel && &other != &extension)
        failed.other_extensions.push_back(other.name);
    }
  }
  return cases;
}

BrokenSet broken_set(const CheckPlan& plan, const SetContents& contents,
                     std::vector<FailedPackage> failures) {
  BrokenSet set{.packages = {{"torch", failures.front().evidence->torch.version}}};
  for (const SetWheel& member : plan.set_wheels) {
    if (!Version::parse(member.wheel.version)) continue;
    if (contents.is_from_conda(member.wheel.name)) {
      set.others[member.wheel.name] = member.wheel.version;
    } else {
      set.packages.push_back(member.wheel);
    }
    set.read.insert(pin_of(member.wheel));
  }
  set.read.insert(pin_of(set.packages.front()));
  set.failures = std::move(failures);
  if (contents.is_from_conda("torch")) {
    Strings channels = contents.installed->conda_channels;
    if (channels.size() == 1 && channels.front().ends_with("/conda-forge")) channels.clear();
    set.conda = {.torch = CondaTorch{contents.installed->conda_torch, channels}};
  }
  return set;
}

}  // namespace matrix
