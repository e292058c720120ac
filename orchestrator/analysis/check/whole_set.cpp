#include "analysis/check/whole_set.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <utility>

#include "abi/clashes.hpp"
#include "analysis/check/import_check.hpp"
#include "analysis/check/set_wheels.hpp"
#include "services/trees/installed_set.hpp"

namespace matrix {
namespace {

std::optional<Package> torch_of(const ResolvedSet& set) {
  const Package* torch = find_package(set.wheels, "torch");
  return torch == nullptr ? std::nullopt : std::optional(*torch);
}

/// Throws the reason why a set has no torch to judge.
[[noreturn]] void refuse_without_torch(const CheckServices& services, const SetContents& contents,
                                       const std::string& files) {
  const ResolvedSet& set = contents.resolved;
  for (const auto& [requirement, obstacle] : set.unpublished) {
    if (required_name(requirement) == "torch") throw InfrastructureError(obstacle.state, obstacle.reason);
  }
  for (const UnreadablePackage& package : set.unreadable) {
    if (package.name == "torch")
      throw InfrastructureError(State::unknown,
                                package.reason +
                                    ". No other torch can stand for it. Name the environment's "
                                    "folder, or for one of conda's the output of `conda list`");
  }
  throw BadInput(fmt::format(
      "{} has no {}; name one with --torch{}", files, contents.installed ? "torch" : "wheel of torch",
      set.warnings.empty() ? "" : "\n" + services.tools.runner.secrets().mask(join(set.warnings, "\n"))));
}

/// The set's own torch, or those that the options name in its place.
CheckPlan columns_of(const CheckServices& services, CheckRequest options, const SetContents& contents) {
  const std::optional<Package> own = torch_of(contents.resolved);
  const bool is_installed = !own && contents.installed && contents.installed->find("torch") != nullptr;
  options.extensions.clear();
  options.python = contents.python;
  if (options.torches.empty() && !own && !is_installed)
    refuse_without_torch(
        services, contents,
        options.set_files == Strings{"-"} ? "the standard input" : join(options.set_files, ", "));
  CheckPlan plan = pair_arguments(services, options, false);
  if (options.torches.empty()) {
    const std::string& name =
        plan.torches.emplace_back(own ? CheckInput{own->version} : installed_torch(contents.installed)).name;
    plan.run.info.columns.push_back({name, public_version(name), local_version(name)});
  }
  for (CheckInput& torch : plan.torches) {
    if (!own || torch.name != own->version || (torch.wheel && torch.wheel->sha256 != own->sha256)) continue;
    torch.wheel = own;
    torch.owns_set = true;
  }
  return plan;
}

/// Adds the packages of the plan's installed set to its wheels, and returns the rows that they need.
std::vector<CheckInput> add_installed_packages(CheckPlan& plan) {
  std::vector<CheckInput> rows;
  const std::size_t wheels = plan.set_wheels.size();
  for (const InstalledPackage& package : plan.installed->packages) {
    const Metadata& metadata = package.facts.metadata;
    const std::string name = normal_name(metadata.name);
    const auto is_same = [&](const SetWheel& one) { return normal_name(one.wheel.name) == name; };
    if (name == "torch" || std::ranges::any_of(std::span(plan.set_wheels).first(wheels), is_same)) continue;
    const std::string label = metadata.version.empty() ? metadata.name : package.facts.pin();
    if (package.trouble) {
      rows.push_back({.name = label, .obstacle = package.trouble});
    } else if (package.uses_torch) {
      rows.push_back({.name = label, .set_wheel = plan.set_wheels.size()});
    }
    plan.set_wheels.push_back({{name, metadata.version}, package.facts, package.trouble});
  }
  return rows;
}

/// A clash goes to the cells of its packages, and otherwise to the run. Those of CUDA's libraries are
/// torch's.
void add_clashes(CheckPlan& plan) {
  std::vector<const PackageFacts*> packages;
  packages.reserve(plan.set_wheels.size());
  for (const SetWheel& set_wheel : plan.set_wheels) packages.push_back(&set_wheel.facts);
  plan.clashes = find_shared_namespaces(packages);
  for (Clash& clash : find_shared_paths(packages)) {
    const auto concerns = [&](const CheckInput& row) {
      return row.name == clash.package || row.name == clash.other;
    };
    if (std::ranges::any_of(plan.extensions, concerns)) {
      clash.library.clear();
      plan.clashes.push_back(std::move(clash));
    } else if (clash.library.empty()) {
      plan.run.info.warnings.push_back(
          fmt::format("{} and {} both install {}, so the later one replaces {} of the other's", clash.package,
                      clash.other, clash.items.front(), counted(clash.items.size(), "file")));
    }
  }
}

}  // namespace

CheckInput installed_torch(const std::shared_ptr<const InstalledSet>& installed) {
  const InstalledPackage& torch = *installed->find("torch");
  const std::string& version = torch.facts.metadata.version;
  return {.name = version.empty() ? "unknown" : version,
          .obstacle = torch.trouble,
          .owns_set = true,
          .installed = installed};
}

CheckPlan pair_set(const CheckServices& services, SetContents contents, const CheckRequest& options) {
  CheckPlan plan = columns_of(services, options, contents);
  plan.installed = contents.installed;
  plan.is_partial = contents.is_partial;
  if (const std::size_t wheels = contents.resolved.wheels.size(); wheels > 0)
    services.listener(Event::note("looking into " + counted(wheels, "wheel")));
  add_set(services, std::move(contents.resolved), contents.python, plan);
  return plan;
}

void add_set(const CheckServices& services, ResolvedSet set, const std::string& python, CheckPlan& plan) {
  const std::optional<Package> own = torch_of(set);
  std::erase_if(set.wheels, [](const Package& wheel) { return wheel.name == "torch"; });
  plan.run.info.warnings = set.warnings;
  plan.python = python;
  plan.add_rows_of_torches();
  std::vector<CheckInput> rows;
  if (!set.wheels.empty() || !plan.installed)
    rows = read_set_wheels(services, set.wheels, own, python, plan.set_wheels);
  if (plan.installed) std::ranges::move(add_installed_packages(plan), std::back_inserter(rows));
  std::ranges::move(python_rows(services, plan.set_wheels, rows), std::back_inserter(rows));
  std::ranges::move(code_rows(services), std::back_inserter(rows));
  for (const auto& [name, reason] : set.built) {
    const auto row =
        std::ranges::find(rows, name, [](const CheckInput& one) { return required_name(one.name); });
    if (row == rows.end()) {
      plan.run.info.warnings.push_back(fmt::format("{} is not judged: {}", name, reason));
    } else {
      row->obstacle = {State::unknown, reason};
    }
  }
  for (const auto& [requirement, obstacle] : set.unpublished) {
    if (required_name(requirement) != "torch")
      rows.push_back({.name = mask_urls(requirement), .obstacle = obstacle});
  }
  for (const UnreadablePackage& package : set.unreadable) {
    if (package.name != "torch")
      rows.push_back({.name = package.label, .obstacle = {{State::unknown, package.reason}}});
  }
  // What could not be read may be what another package lacks.
  const bool has_gaps = std::ranges::any_of(rows, [](const CheckInput& row) {
    return row.obstacle && starts_with_any(row.name, {"nvidia-", "cuda-"});
  });
  for (CheckInput& torch : plan.torches) torch.owns_set = torch.owns_set && !has_gaps;
  for (CheckInput& row : rows) plan.add_row(std::move(row));
  add_clashes(plan);
}

}  // namespace matrix
