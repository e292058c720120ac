#include "commands/find/no_set.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "diagnose/wording.hpp"
#include "engine/workers.hpp"
#include "fixes/torch_needs.hpp"
#include "gpu/reach.hpp"
#include "torchdb/database.hpp"

namespace matrix {
namespace {

/// One thing that was asked for, and could be given up.
struct Demand {
  enum class Kind { package, torch, gpu };
  Kind kind = Kind::package;
  std::string text;
  std::string name;
};

/// The criteria, most important first. The GPU leads, since no command can change the machine.
std::vector<Demand> demands_of(const Wishes& wishes, const MachineSpec& machine) {
  std::vector<Demand> demands;
  if (const std::string gpu = MachineSpec{.gpus = machine.gpus, .driver = machine.driver}.text();
      !gpu.empty())
    demands.push_back({Demand::Kind::gpu, gpu});
  for (const Requirement& wish : wishes.packages)
    demands.push_back({Demand::Kind::package, wish.text, wish.name});
  if (wishes.torch.text != "torch") demands.push_back({Demand::Kind::torch, wishes.torch.text});
  return demands;
}

Wishes without(Wishes wishes, const Demand& demand) {
  std::erase_if(wishes.packages, [&](const Requirement& wish) { return wish.name == demand.name; });
  if (demand.kind == Demand::Kind::torch) wishes.torch = Wishes().torch;
  wishes.any_gpu = wishes.any_gpu || demand.kind == Demand::Kind::gpu;
  return wishes;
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

void explain_build(const CheckServices& services, Search& search, Wishes wishes, const Packages& sources,
                   const Installer& installer, Found& found) {
  Strings pins;
  for (const Package& source : sources) {
    pins.push_back(source.name + "==" + source.version);
    wishes = without(wishes, {.name = source.name});
  }
  found.summary = fmt::format("{} {} no wheel for Python {} on this machine, only a source package.",
                              listed(pins), pins.size() == 1 ? "has" : "have", found.python);
  // A source is surest to compile with a torch that its authors had.
  std::optional<Solution> base;
  for (const std::string& range : torches_since(services.analyzer.torches(),
                                                std::ranges::min(sources, {}, &Package::uploaded).uploaded)) {
    if (base || wishes.torch.text != "torch") break;
    Wishes of_its_time = wishes;
    of_its_time.torch = Requirement::lenient(range);
    base = search.best(of_its_time).solution;
  }
  if (base)
    found.warnings.push_back(
        fmt::format("torch {} is the nearest to the source's own time. A later one may do too: ask for it "
                    "beside the package.",
                    base->torch));
  if (!base) base = search.best(wishes).solution;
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

bool explain_absent(const CheckServices& services, Stock& stock, Search& search, const Wishes& wishes,
                    const Installer& installer, Found& found) {
  std::vector<Requirement> all = wishes.packages;
  all.push_back(wishes.torch);
  for_each_index(all.size(), Capacity().connections,
                 [&](std::size_t i) { stock.shelf(all[i], wishes.indexes).at(0); });
  Packages sources;
  for (const Requirement& wish : all) {
    if (stock.shelf(wish, wishes.indexes).at(0) != nullptr) continue;
    if (const std::optional<Package> source =
            stock.resolver().newest_source(wish.text, wishes.indexes, stock.python());
        source && wish.name != "torch") {
      sources.push_back(*source);
      continue;
    }
    found.conflict = {wish.text};
    try {
      stock.resolver().solve({wish.text}, {}, {}, wishes.indexes, stock.python(), false);
    } catch (const NotPublished& missing) {
      found.summary = fmt::format("No index has {} for Python {} on this machine. {}", wish.text,
                                  found.python, missing.explanation());
    }
    return true;
  }
  if (!sources.empty()) explain_build(services, search, wishes, sources, installer, found);
  return !sources.empty();
}

void explain_conflict(const CheckServices& services, Search& search, const Wishes& wishes,
                      const Installer& installer, Found& found) {
  const std::vector<Demand> demands = demands_of(wishes, services.machine().stated);
  Wishes core = wishes;
  std::vector<Demand> needed;
  for (const Demand& demand : demands) {
    Wishes fewer = without(core, demand);
    if (search.best(fewer).solution) {
      needed.push_back(demand);
      found.conflict.push_back(demand.text);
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
    for (const Demand& demand : needed | std::views::reverse) {
      Wishes fewer = without(wishes, demand);
      const auto wish = std::ranges::find(wishes.packages, demand.name, &Requirement::name);
      const bool has_range = wish != wishes.packages.end() && !wish->specifier.text().empty();
      if (only_range && has_range)
        fewer.packages.insert(fewer.packages.begin() + (wish - wishes.packages.begin()),
                              Requirement::lenient(wish->name));
      if (only_range ? !has_range && demand.kind != Demand::Kind::torch : demand.kind == Demand::Kind::torch)
        continue;
      if (const std::optional<Solution> near = search.best(fewer).solution) {
        found.nearest = {demand.text, near->install,
                         installer.command({near->install, options_of(near->indexes)})};
        return;
      }
    }
  }
}

}  // namespace matrix
