#include "reports/coverage.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "gpu/drivers.hpp"
#include "gpu/names.hpp"

namespace matrix {

Strings coverage_facts(const GpuCoverage& coverage, const std::vector<Gpu>& gpus) {
  Strings facts;
  if (!coverage.native.empty()) facts.push_back("runs on " + architecture_ranges(coverage.native));
  if (!coverage.through_ptx.empty()) {
    facts.push_back(
        fmt::format("only through PTX on {}{}", architecture_ranges(coverage.through_ptx),
                    coverage.oldest_ptx_driver.empty() ? "" : ", from driver " + coverage.oldest_ptx_driver));
  }
  if (!coverage.partly.empty())
    facts.push_back("some kernels are missing on " + architecture_ranges(coverage.partly));
  if (facts.empty()) facts.push_back("has " + join(coverage.code, " "));
  if (coverage.oldest_driver.empty()) return facts;
  const auto gpu =
      std::ranges::find(gpus, coverage.oldest_driver, [](const Gpu& one) { return driver_for_gpus({one}); });
  facts.push_back(fmt::format("{}needs driver {} or later", gpu == gpus.end() ? "" : "the " + gpu->name + " ",
                              coverage.oldest_driver));
  return facts;
}

std::vector<CoverageText> describe_coverage(const Run& run) {
  constexpr std::size_t names_shown = 6;
  std::vector<std::pair<Strings, Strings>> groups;
  std::set<std::pair<std::string, Strings>> seen;
  const auto add = [&](const std::string& name, const std::optional<GpuCoverage>& coverage) {
    if (!coverage || !seen.emplace(name, coverage->code).second) return;
    const Strings facts = coverage_facts(*coverage, run.info.machine.gpus);
    auto group = std::ranges::find(groups, facts, &std::pair<Strings, Strings>::second);
    if (group == groups.end()) group = groups.insert(group, {{}, facts});
    append_once(group->first, name);
  };
  for (const Cell& cell : run.cells) add("torch " + cell.torch, cell.torch_gpu);
  for (const Cell& cell : run.cells) add(cell.extension, cell.gpu);
  std::vector<CoverageText> texts;
  for (auto& [names, facts] : groups) {
    if (names.size() > names_shown)
      names = {names.front(), fmt::format("{} more", names.size() - 2), names.back()};
    texts.push_back({join(names, ", "), std::move(facts)});
  }
  return texts;
}

}  // namespace matrix
