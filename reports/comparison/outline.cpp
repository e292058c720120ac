#include "reports/comparison/outline.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "gpu/names.hpp"

namespace matrix {

std::vector<FactRow> fact_rows(const TorchComparison& comparison) {
  std::vector<FactRow> rows;
  const auto add = [&](const char* label, const auto& fact, const char* otherwise) {
    FactRow row{label};
    for (const ComparedTorch& torch : comparison.torches) row.values.push_back(std::invoke(fact, torch));
    if (join(row.values, "").empty() && row.label != "compiler") return;
    for (std::size_t i = 0; i < row.values.size(); ++i) {
      if (row.values[i].empty())
        row.values[i] = comparison.torches[i].version.empty() ? "not known" : otherwise;
    }
    row.differs = std::ranges::count(row.values, row.values.front()) != std::ssize(row.values);
    rows.push_back(std::move(row));
  };
  const auto has_other_name = [](const ComparedTorch& torch) { return torch.name != torch.version; };
  if (std::ranges::all_of(comparison.torches, &std::string::empty, &ComparedTorch::version)) return rows;
  if (std::ranges::any_of(comparison.torches, has_other_name)) add("version", &ComparedTorch::version, "");
  add("compiler", &ComparedTorch::compiler, "not known");
  add("C++11 string ABI", &ComparedTorch::string_abi, "not known");
  add(
      "pybind11 key",
      [](const ComparedTorch& torch) {
        std::string key = replace_all(torch.pybind11, "__pybind11_internals_", "");
        return key.substr(0, key.find_last_not_of('_') + 1);
      },
      "none");
  add("oldest glibc", &ComparedTorch::glibc, "any");
  add("oldest GLIBCXX", &ComparedTorch::glibcxx, "any");
  add("CUDA", &ComparedTorch::cuda, "none");
  add("oldest driver", &ComparedTorch::driver, "none");
  add("GPUs", [](const ComparedTorch& torch) { return architecture_ranges(torch.gpus); }, "none");
  return rows;
}

std::vector<PackageSection> package_sections(const TorchComparison& comparison) {
  std::vector<PackageSection> sections;
  for (const bool is_broken : {true, false}) {
    for (const ComparedTorch& torch : comparison.torches) {
      PackageSection section{fmt::format("{} {}", is_broken ? "Broken by" : "New warnings on", torch.name),
                             is_broken};
      for (const AffectedPackage& package : is_broken ? comparison.broken : comparison.warned) {
        if (package.torch != torch.name) continue;
        auto group = std::ranges::find_if(section.groups, [&](const ChangeGroup& one) {
          return one.first->cause == package.cause && one.first->change == package.change;
        });
        if (group == section.groups.end()) group = section.groups.insert(group, {&package});
        group->packages.push_back(&package);
      }
      if (!section.groups.empty()) sections.push_back(std::move(section));
    }
  }
  return sections;
}

std::string_view declared_text(const AffectedPackage& package) {
  return package.declared ? "its metadata allows this torch" : "its metadata rules this torch out";
}

std::vector<DifferenceSection> difference_sections(const TorchComparison& comparison) {
  std::vector<DifferenceSection> sections;
  for (const ComparedTorch& torch : comparison.torches) {
    for (const bool affects_cpu : {true, false}) {
      DifferenceSection section{affects_cpu ? fmt::format("What {} changes for a CPU extension of {}",
                                                          torch.name, comparison.torches.front().name)
                                            : fmt::format("Other differences of {}", torch.name)};
      for (const Difference& difference : comparison.differences) {
        if (difference.torch == torch.name && difference.affects_cpu == affects_cpu)
          section.differences.push_back(&difference);
      }
      if (!section.differences.empty()) sections.push_back(std::move(section));
    }
  }
  return sections;
}

std::string groups_text(const Difference& difference, std::size_t limit) {
  Strings parts;
  std::size_t rest = 0;
  for (const DetailGroup& group : difference.groups) {
    if (parts.size() < limit) {
      parts.push_back(fmt::format("{} ({})", group.name, group.count));
    } else {
      rest += group.count;
    }
  }
  if (rest > 0) parts.push_back(fmt::format("and {} elsewhere", rest));
  return join(parts, ", ");
}

std::vector<std::pair<std::string, const Strings*>> other_packages(const TorchComparison& comparison) {
  const std::string& first = comparison.torches.front().name;
  std::vector<std::pair<std::string, const Strings*>> lists{
      {"Not broken", &comparison.unbroken},
      {"Already failing on " + first, &comparison.already_failing},
      {fmt::format("Left out, since their metadata rules out {}", first), &comparison.left_out}};
  std::erase_if(lists, [](const auto& list) { return list.second->empty(); });
  for (auto& [title, names] : lists) title += fmt::format(" ({})", names->size());
  return lists;
}

std::string comparison_caption(const TorchComparison& comparison) {
  return fmt::format("Nothing was run. {}{}",
                     comparison.python == "any" ? "" : fmt::format("Python {}, ", comparison.python),
                     comparison.machine.text());
}

}  // namespace matrix
