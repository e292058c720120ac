#include "commands/find/old_set.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/search/starting_set.hpp"
#include "diagnose/wording.hpp"
#include "gpu/drivers.hpp"

namespace matrix {
namespace {

const std::optional<GpuCoverage>& coverage_in(const Cell& cell) {
  return required_name(cell.extension) == "torch" ? cell.torch_gpu : cell.gpu;
}

bool has_cell(const std::vector<Cell>& cells, const std::string& name) {
  return std::ranges::any_of(cells, [&](const Cell& cell) { return required_name(cell.extension) == name; });
}

Strings served_by(const GpuCoverage& coverage) {
  Strings architectures = coverage.native;
  append(architectures, coverage.through_ptx);
  return architectures;
}

}  // namespace

OldSet read_old_set(const CheckServices& services, const SetFiles& files, const FindOptions& options) {
  const CheckRequest request{.python = options.python, .set_files = {options.from}, .extras = options.extras};
  const SetContents contents = contents_of(services, files, request);
  CheckPlan plan = pair_set(services, contents, request);
  OldSet old{.python = contents.python,
             .packages = contents.packages(),
             .is_partial = contents.is_partial,
             .torch = plan.torches.front(),
             .indexes = contents.indexes};
  old.torch.owns_set = false;
  old.cells = check_pairs(services, plan).run.cells;
  std::erase_if(old.packages, [](const Package& one) { return !Version::parse(one.version); });
  std::set<std::string> names;
  for (Package& package : old.packages) {
    names.insert(package.name = normal_name(package.name));
    if (contents.is_from_conda(package.name)) old.of_conda.push_back(package.name);
  }
  // What has no wheel on an index is in the set all the same.
  const auto add = [&](const std::string& text) {
    const Requirement pin = Requirement::lenient(text);
    if (!pin.specifier.pinned().empty() && names.insert(pin.name).second)
      old.packages.push_back({pin.name, pin.specifier.pinned()});
    return names.contains(pin.name);
  };
  for (const auto& [requirement, obstacle] : contents.resolved.unpublished) {
    if (!add(requirement)) old.unnamed.push_back(obstacle.reason);
  }
  for (const UnreadablePackage& package : contents.resolved.unreadable) {
    if (!add(package.requirement) && !add(package.label)) old.unnamed.push_back(package.reason);
  }
  if (const fs::path python = fs::absolute(options.from) / "bin/python";
      contents.installed && fs::exists(python))
    old.installer = installer_of(services.tools, python.lexically_normal(), names.contains("pip"));
  return old;
}

void OldSet::start(IndexClient& client, Request& request) const {
  Packages of_pip = packages;
  std::erase_if(of_pip,
                [&](const Package& one) { return one.name != "torch" && contains(of_conda, one.name); });
  start_from(of_pip, client, request);
  if (!request.start) return;
  for (const std::string& name : of_conda) {
    request.start->versions.emplace(name, find_package(packages, name)->version);
    if (name != "torch" && has_cell(cells, name) && request.named(name) == nullptr)
      request.start->left_out.push_back(name);
  }
  // A torch that only the set has, such as conda's, is kept unless the request asks for another.
  const bool is_own = contains(of_conda, "torch") || (!torch.wheel && !request.start->has_listed_torch);
  if (is_own && !request.priorities().asked_for.contains("torch")) request.installed_torch = torch;
}

Strings OldSet::unjudged(const Request& request, const Solution& solution) const {
  Strings sentences = unnamed;
  const bool keeps_torch = std::ranges::count(solution.changes, "torch", &PackageChange::package) == 0;
  for (const Cell& cell : cells) {
    if (!request.start || !contains(request.start->left_out, required_name(cell.extension)) ||
        (keeps_torch && cell.state == State::links))
      continue;
    sentences.push_back(fmt::format("{} is from no index, so it stays as it is; {}", cell.extension,
                                    keeps_torch && cell.cause ? "it still fails: " + cell.cause->summary
                                                              : "it was not judged in the new set."));
  }
  return sentences;
}

Strings lost_support(const std::vector<Cell>& before, const std::vector<Cell>& after) {
  Strings lost;
  for (const Cell& cell : after) {
    const auto old = std::ranges::find(before, required_name(cell.extension),
                                       [](const Cell& one) { return required_name(one.extension); });
    if (old == before.end()) continue;
    const std::optional<GpuCoverage>& had = coverage_in(*old);
    if (!had) continue;
    const GpuCoverage has = coverage_in(cell).value_or(GpuCoverage());
    const std::string label = replace_all(cell.extension, "==", " ");
    Strings gone = served_by(*had);
    std::erase_if(gone, [&](const std::string& one) { return contains(served_by(has), one); });
    if (!gone.empty()) lost.push_back(fmt::format("{} has no code for {}", label, listed(gone, gone.size())));
    if (is_older_driver(had->oldest_driver, has.oldest_driver))
      lost.push_back(fmt::format("{} needs driver {}, where {} was enough", label, has.oldest_driver,
                                 had->oldest_driver));
  }
  return lost;
}

}  // namespace matrix
