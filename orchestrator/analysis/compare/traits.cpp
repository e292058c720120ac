#include <fmt/format.h>

#include <algorithm>

#include "abi/libstdcxx.hpp"
#include "analysis/compare/differences.hpp"
#include "diagnose/gpu_code.hpp"
#include "diagnose/rules/rules.hpp"
#include "gpu/coverage.hpp"
#include "gpu/drivers.hpp"
#include "gpu/names.hpp"

namespace matrix {
namespace {

using TraitRule = rules::Finding (*)(const Situation&);

/// What a rule says of a build on a machine. With `built_for`, the rule also sees an extension that has the
/// traits of that build.
rules::Finding apply_rule(TraitRule rule, const JudgedBuild& torch, MachineSpec machine,
                          const JudgedBuild* built_for = nullptr) {
  Evidence evidence{.depth = Depth::linked, .machine = std::move(machine), .torch = torch.evidence.torch};
  evidence.torch.failure.clear();
  evidence.linkage = {.inspected = true, .torch = torch.traits()};
  if (built_for != nullptr)
    evidence.linkage.binaries.push_back(
        {.path = "extension", .traits = built_for->traits(), .uses_torch = true});
  return rule(Situation(evidence));
}

std::string with_compiler(const JudgedBuild& torch, const std::string& fact) {
  const std::string& compiler = torch.traits().compiler;
  return fmt::format("{}{} {}", torch.name(), compiler.empty() ? "" : " (" + compiler + ")", fact);
}

void compare_systems(const JudgedBuild& first, const JudgedBuild& later, Differences& found) {
  const ComparedTorch before = describe_build(first);
  const ComparedTorch after = describe_build(later);
  const auto add = [&](const rules::Finding& finding, std::string_view what, const std::string& old,
                       const std::string& now) {
    if (!finding) return;
    found.push_back(
        {.cause = finding->id,
         .summary = fmt::format("It needs {}{}, where {} needs only {}.", what, now, first.name(), old),
         .details = {with_compiler(first, fmt::format("needs {}{}", what, old)),
                     with_compiler(later, fmt::format("needs {}{}", what, now))}});
  };
  add(apply_rule(rules::old_glibc, later, {.glibc = before.glibc}), "glibc ", before.glibc, after.glibc);
  add(apply_rule(rules::old_libstdcxx, later, {.glibcxx = before.glibcxx}), "GLIBCXX_", before.glibcxx,
      after.glibcxx);
}

void compare_gpus(const JudgedBuild& first, const JudgedBuild& later, Differences& found) {
  const ComparedTorch before = describe_build(first);
  const ComparedTorch after = describe_build(later);
  const Gpu any{"a GPU", "sm_80"};
  if (apply_rule(rules::cpu_only, first, {.gpus = {any}})) return;
  if (const rules::Finding none = apply_rule(rules::cpu_only, later, {.gpus = {any}})) {
    found.push_back({.cause = none->id, .summary = "It has no GPU code.", .details = none->evidence});
    return;
  }
  Difference lost;
  Strings architectures;
  for (const Gpu& gpu : known_gpus()) {
    const rules::Finding finding = contains(before.gpus, gpu.architecture)
                                       ? apply_rule(rules::gpu_arch, later, {.gpus = {gpu}})
                                       : std::nullopt;
    if (!finding) continue;
    lost.cause = finding->id;
    lost.details.push_back(listed(std::vector{gpu}));
    architectures.push_back(gpu.architecture);
  }
  if (lost.cause) {
    lost.summary = fmt::format("It has no code for {}.", architecture_ranges(architectures));
    found.push_back(std::move(lost));
  }
  if (const rules::Finding driver = apply_rule(rules::gpu_driver, later, {.driver = before.driver})) {
    found.push_back({.cause = driver->id,
                     .summary = fmt::format("It needs driver {} or later, where {} runs from {}.",
                                            after.driver, first.name(), before.driver),
                     .details = {fmt::format("{} is built for CUDA {}", first.name(), before.cuda),
                                 fmt::format("{} is built for CUDA {}", later.name(), after.cuda)}});
  }
}

}  // namespace

ComparedTorch describe_build(const JudgedBuild& torch) {
  static const std::map<CxxAbi, std::string> abi_names{{CxxAbi::unknown, ""},
                                                       {CxxAbi::old_string, "0"},
                                                       {CxxAbi::new_string, "1"},
                                                       {CxxAbi::libcxx, "libc++"}};
  const BinaryTraits& traits = torch.traits();
  const Situation situation(torch.evidence);
  const GpuBuild gpu = torch_build(situation);
  const PlatformName platform = platform_of_torch(situation);
  const GpuCoverage coverage = coverage_of(gpu.code, gpu.cuda, platform, {}).value_or(GpuCoverage());
  ComparedTorch described{.name = torch.name(),
                          .version = torch.build.facts().version,
                          .commit = torch.build.facts().commit,
                          .compiler = traits.compiler,
                          .string_abi = abi_names.at(traits.abi),
                          .pybind11 = traits.pybind11,
                          .glibc = traits.glibc,
                          .glibcxx = oldest_libstdcxx(traits),
                          .cuda = gpu.cuda,
                          .gpus = coverage.native,
                          .driver = driver_for_cuda(gpu.cuda, platform.system)};
  append(described.gpus, coverage.through_ptx);
  return described;
}

Differences compare_traits(const JudgedBuild& first, const JudgedBuild& later) {
  const MachineSpec of_first{.platform = platform_of_torch(Situation(first.evidence))};
  if (const rules::Finding other = apply_rule(rules::platform, later, of_first)) {
    return {{.cause = other->id,
             .summary = "It is for another platform.",
             .details = {fmt::format("{} is for {}", first.name(), first.traits().machine),
                         fmt::format("{} is for {}", later.name(), later.traits().machine)},
             .affects_cpu = true}};
  }
  Differences found;
  if (const rules::Finding key = apply_rule(rules::warn_of_pybind11, later, {}, &first)) {
    found.push_back({.cause = key->id,
                     .summary =
                         "It has another pybind11 key, so torch's exceptions and types do not cross into "
                         "a module that was built for the other.",
                     .details = {with_compiler(first, "has " + first.traits().pybind11),
                                 with_compiler(later, "has " + later.traits().pybind11)},
                     .affects_cpu = true});
  }
  compare_systems(first, later, found);
  compare_gpus(first, later, found);
  return found;
}

}  // namespace matrix
