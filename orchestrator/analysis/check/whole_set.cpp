#include "analysis/check/whole_set.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "abi/clashes.hpp"
#include "analysis/check/set_wheels.hpp"
#include "system/process/runner.hpp"

namespace matrix {
namespace {

/// `pip freeze` keeps no word of the index that a build such as 2.7.1+cu128 came from.
RequirementsFile with_variant_index(RequirementsFile file, const Resolver& resolver) {
  Indexes& indexes = file.indexes;
  for (const RequirementsFile::Line& line : file.lines) {
    const std::string version = line.requirement.specifier.pinned();
    if (line.requirement.name != "torch" || variant_of(version).empty() || !indexes.urls.empty() ||
        !indexes.default_url.empty() || !indexes.find_links.empty())
      continue;
    indexes.urls = resolver.places_for({}, variant_of(version), contains(version, ".dev")).front().urls;
  }
  return file;
}

std::optional<Package> torch_of(const ResolvedSet& set) {
  const Package* torch = find_package(set.wheels, "torch");
  return torch == nullptr ? std::nullopt : std::optional(*torch);
}

void add_row(CheckPlan& plan, CheckInput input, const std::vector<std::size_t>& columns,
             const std::string& python) {
  Run& run = plan.run;
  run.info.rows.push_back({.name = input.name, .recipe = required_name(input.name)});
  for (const std::size_t column : columns) {
    plan.pairs.push_back({plan.extensions.size(), column, run.cells.size()});
    run.cells.push_back(Cell::of(input.name, plan.torches[column].name, python));
  }
  plan.extensions.push_back(std::move(input));
}

/// The set's own torch, or those that the options name in its place.
CheckPlan columns_of(const CheckServices& services, CheckRequest options, const std::optional<Package>& own,
                     const ResolvedSet& set) {
  options.extensions.clear();
  if (options.torches.empty() && !own) {
    for (const auto& [requirement, obstacle] : set.unpublished) {
      if (required_name(requirement) == "torch") throw InfrastructureError(obstacle.state, obstacle.reason);
    }
    throw BadInput(fmt::format(
        "{} has no wheel of torch; name one with --torch{}", join(options.set_files, ", "),
        set.warnings.empty() ? "" : "\n" + services.tools.runner.secrets().mask(join(set.warnings, "\n"))));
  }
  CheckPlan plan = pair_arguments(services, options);
  if (options.torches.empty() && own) {
    plan.torches.push_back({own->version});
    plan.run.info.columns.push_back(
        {own->version, public_version(own->version), local_version(own->version)});
  }
  for (CheckInput& torch : plan.torches) {
    if (!own || torch.name != own->version || (torch.wheel && torch.wheel->sha256 != own->sha256)) continue;
    torch.wheel = own;
    torch.owns_set = true;
  }
  return plan;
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

SetFiles read_set_files(const CheckRequest& options) {
  SetFiles files;
  files.requirements.take(own_pip_settings());
  for (const std::string& file : options.set_files) {
    if (!LockFile::is_lock(file)) {
      files.requirements.read(file, own_environment());
    } else if (options.set_files.size() + options.extensions.size() > 1) {
      throw BadInput(file + " is a whole set; name nothing beside it");
    } else {
      files.lock.emplace(file);
    }
  }
  if (!files.lock && !options.extras.empty()) throw BadInput("--extra is for a lock");
  for (const std::string& argument : options.extensions) files.requirements.add(argument, "the command line");
  return files;
}

CheckPlan pair_set(const CheckServices& services, const SetFiles& files, const CheckRequest& options) {
  CheckRequest columns = options;
  std::string& python = columns.python;
  if (python.empty())
    python = files.lock ? files.lock->python(services.pythons.default_version(), services.machine())
                        : services.pythons.default_version();
  const RequirementsFile requirements = with_variant_index(files.requirements, services.resolver);
  ResolvedSet set = files.lock ? files.lock->select(services.machine(), python, options.extras)
                               : services.resolver.resolve(requirements, services.pythons.get(python));
  for (Package& wheel : std::exchange(set.wheels, {})) {
    try {
      if (files.lock) services.resolver.stamp(wheel, {});
      wheel.url = services.resolver.authorize(wheel.url, requirements.indexes);
      set.wheels.push_back(std::move(wheel));
    } catch (...) {
      set.unpublished.emplace_back(wheel.name + "==" + wheel.version, current_obstacle());
    }
  }
  CheckPlan plan = columns_of(services, columns, torch_of(set), set);
  add_set(services, std::move(set), python, plan);
  return plan;
}

void add_set(const CheckServices& services, ResolvedSet set, const std::string& python, CheckPlan& plan) {
  const std::optional<Package> own = torch_of(set);
  std::erase_if(set.wheels, [](const Package& wheel) { return wheel.name == "torch"; });
  plan.run.info.warnings = set.warnings;
  std::vector<std::size_t> all;
  for (const CheckInput& torch : std::vector(plan.torches)) {
    all.push_back(all.size());
    add_row(plan, {.name = "torch==" + torch.name, .is_torch_itself = true}, {all.back()}, python);
  }
  std::vector<CheckInput> rows = read_set_wheels(services, set.wheels, own, python, plan.set_wheels);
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
  // What could not be read may be what another package lacks.
  const bool has_gaps = std::ranges::any_of(rows, [](const CheckInput& row) {
    return row.obstacle && starts_with_any(row.name, {"nvidia-", "cuda-"});
  });
  for (CheckInput& torch : plan.torches) torch.owns_set = torch.owns_set && !has_gaps;
  for (CheckInput& row : rows) add_row(plan, std::move(row), all, python);
  add_clashes(plan);
}

}  // namespace matrix
