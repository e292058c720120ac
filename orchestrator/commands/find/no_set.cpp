#include "commands/find/no_set.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "diagnose/wording.hpp"
#include "engine/workers.hpp"
#include "fixes/torch_needs.hpp"
#include "gpu/coverage.hpp"
#include "torchdb/database.hpp"

namespace matrix {
namespace {

/// One thing that was asked for, and could be given up.
struct Criterion {
  enum class Kind { package, torch, gpu };
  Kind kind = Kind::package;
  std::string text;
  std::string name;
};

/// The criteria, most important first. The GPU leads, since no command can change the machine.
std::vector<Criterion> criteria_of(const Request& request, const MachineSpec& machine) {
  std::vector<Criterion> criteria;
  if (const std::string gpu = MachineSpec{.gpus = machine.gpus, .driver = machine.driver}.text();
      !gpu.empty())
    criteria.push_back({Criterion::Kind::gpu, gpu});
  for (const Requirement& requested : request.packages)
    criteria.push_back({Criterion::Kind::package, requested.text, requested.name});
  if (request.torch.text != "torch") criteria.push_back({Criterion::Kind::torch, request.torch.text});
  return criteria;
}

Request without(Request request, const Criterion& criterion) {
  std::erase_if(request.packages,
                [&](const Requirement& requested) { return requested.name == criterion.name; });
  if (criterion.kind == Criterion::Kind::torch) request.torch = Request().torch;
  request.any_gpu = request.any_gpu || criterion.kind == Criterion::Kind::gpu;
  return request;
}

/// Ranges of torch, each wider by a minor release: first what had come out by that day.
Strings torches_since(const TorchDb& torches, const std::string& day) {
  Strings ranges;
  for (const TorchSummary* summary : torches.summaries()) {
    if (!day.empty() && summary->released > day && summary->version.ends_with(".0"))
      append_once(ranges, "torch<" + minor_version(summary->version));
  }
  return ranges;
}

void explain_build(const CheckServices& services, SetSearch& search, Request request, const Packages& sources,
                   const Installer& installer, Found& found) {
  Strings pins;
  for (const Package& source : sources) {
    pins.push_back(source.name + "==" + source.version);
    request = without(request, {.name = source.name});
  }
  found.summary = fmt::format("{} {} no wheel for Python {} on this machine, only a source package.",
                              listed(pins), pins.size() == 1 ? "has" : "have", found.python);
  // A source is surest to compile with a torch that its authors had.
  std::optional<Solution> base;
  for (const std::string& range : torches_since(services.analyzer.torches(),
                                                std::ranges::min(sources, {}, &Package::uploaded).uploaded)) {
    if (base || request.torch.text != "torch") break;
    Request of_its_time = request;
    of_its_time.torch = Requirement::lenient(range);
    base = search.best(of_its_time).solution;
  }
  if (base)
    found.warnings.push_back(
        fmt::format("torch {} is the nearest to the source's own time. A later one may do too: ask for it "
                    "beside the package.",
                    base->torch));
  if (!base) base = search.best(request).solution;
  if (!base) return;

  const std::vector<Gpu>& gpus = services.machine().stated.gpus;
  const TorchNeeds needs = needs_of_torch(base->torch);
  found.summary += fmt::format(" Building takes {}{}, and was not tried:", needs.compiler,
                               gpus.empty() ? ""
                               : is_amd(gpus.front().architecture)
                                   ? " and ROCm's hipcc"
                                   : fmt::format(" and CUDA {}'s nvcc on PATH", base->cuda));
  Install tools{base->install, options_of(base->indexes)};
  append(tools.requirements, with_limits({"setuptools", "wheel", "ninja"}, needs.to_build));
  Install build{.requirements = pins, .from = tools.from, .builds_in_place = true, .variables = {"CXX=g++"}};
  if (!gpus.empty()) append(build.variables, {"FORCE_CUDA=1", architecture_setting(gpus)});
  found.command = installer.command(tools) + " && " + installer.command(build);
}

}  // namespace

bool explain_absent(const CheckServices& services, IndexClient& client, SetSearch& search,
                    const Request& request, const Installer& installer, Found& found) {
  std::vector<Requirement> all = request.packages;
  all.push_back(request.torch);
  for_each_index(all.size(), Capacity().connections,
                 [&](std::size_t i) { client.releases(all[i], request.indexes).at(0); });
  Packages sources;
  for (const Requirement& requested : all) {
    if (client.releases(requested, request.indexes).at(0) != nullptr) continue;
    if (const std::optional<Package> source =
            client.resolver().newest_source(requested.text, request.indexes, client.python());
        source && requested.name != "torch") {
      sources.push_back(*source);
      continue;
    }
    found.conflict = {requested.text};
    try {
      client.resolver().solve({requested.text}, {}, {}, request.indexes, client.python(), false);
    } catch (const NotPublished& missing) {
      found.summary = fmt::format("No index has {} for Python {} on this machine. {}", requested.text,
                                  found.python, missing.explanation());
    }
    return true;
  }
  if (!sources.empty()) explain_build(services, search, request, sources, installer, found);
  return !sources.empty();
}

void explain_conflict(const CheckServices& services, SetSearch& search, const Request& request,
                      const Installer& installer, Found& found) {
  const std::vector<Criterion> criteria = criteria_of(request, services.machine().stated);
  Request core = request;
  std::vector<Criterion> needed;
  for (const Criterion& criterion : criteria) {
    Request fewer = without(core, criterion);
    if (search.best(fewer).solution) {
      needed.push_back(criterion);
      found.conflict.push_back(criterion.text);
    } else {
      core = std::move(fewer);
    }
  }
  found.summary = needed.size() > 1
                      ? fmt::format("{} conflict: no set on Python {} has {}.", listed(found.conflict),
                                    found.python, needed.size() == 2 ? "both" : "them all")
                      : fmt::format("No set on Python {} works with {}.", found.python,
                                    needed.empty() ? "any torch" : found.conflict.front());
  // Another version of a package is nearer than none.
  for (const bool only_range : {true, false}) {
    for (const Criterion& criterion : needed | std::views::reverse) {
      Request fewer = without(request, criterion);
      const auto requested = std::ranges::find(request.packages, criterion.name, &Requirement::name);
      const bool has_range = requested != request.packages.end() && !requested->specifier.text().empty();
      if (only_range && has_range)
        fewer.packages.insert(fewer.packages.begin() + (requested - request.packages.begin()),
                              Requirement::lenient(requested->name));
      if (only_range ? !has_range && criterion.kind != Criterion::Kind::torch
                     : criterion.kind == Criterion::Kind::torch)
        continue;
      if (const std::optional<Solution> near = search.best(fewer).solution) {
        found.nearest = {criterion.text, near->install,
                         installer.command({near->install, options_of(near->indexes)})};
        return;
      }
    }
  }
}

}  // namespace matrix
