#include <fmt/format.h>

#include <ranges>

#include "reports/comparison/outline.hpp"
#include "reports/comparison/reports.hpp"
#include "reports/markdown_text.hpp"

namespace matrix {
namespace {

// The body of an issue holds 65,536 characters, and the report has three parts.
constexpr std::size_t comparison_part_budget = 20'000;
constexpr std::size_t details_in_markdown = 8;

std::string builds_table(const TorchComparison& comparison) {
  const std::vector<FactRow> rows = fact_rows(comparison);
  if (rows.empty()) return "";
  std::string head = "\n### The builds\n\n| torch |";
  std::string rule = "|:--|";
  for (const ComparedTorch& torch : comparison.torches) {
    head += fmt::format(" {} |", markdown::code(torch.name));
    rule += ":--|";
  }
  std::string table = fmt::format("{}\n{}\n", head, rule);
  for (const FactRow& row : rows) {
    table += fmt::format("| {0}{1}{0} |", row.differs ? "**" : "", row.label);
    for (const std::string& value : row.values) table += fmt::format(" {} |", markdown::literal(value));
    table += '\n';
  }
  return table;
}

std::string packages_markdown(const TorchComparison& comparison) {
  markdown::LimitedText text(comparison_part_budget);
  for (const PackageSection& section : package_sections(comparison)) {
    text.add(fmt::format("\n### {}\n\n", markdown::literal(section.title)));
    for (const ChangeGroup& group : section.groups) {
      text.add(fmt::format("- **{}:** {}\n", to_string(group.first->cause),
                           markdown::literal(group.first->change)));
      for (const AffectedPackage* package : group.packages)
        text.add(
            fmt::format("  - Package {}: {}\n", markdown::code(package->extension), declared_text(*package)));
    }
  }
  return text.text();
}

std::string differences_markdown(const TorchComparison& comparison) {
  markdown::LimitedText text(comparison_part_budget);
  text.add(builds_table(comparison));
  for (const DifferenceSection& section : difference_sections(comparison)) {
    text.add(fmt::format("\n### {}\n\n", markdown::literal(section.title)));
    for (const Difference* difference : section.differences) {
      text.add(fmt::format("- **{}:** {}\n", to_string(difference->cause),
                           markdown::literal(difference->summary)));
      if (difference->details.size() > details_in_markdown && !difference->groups.empty()) {
        text.add(
            fmt::format("  - In {}\n", markdown::literal(groups_text(*difference, details_in_markdown))));
        continue;
      }
      for (const std::string& detail : difference->details)
        text.add(fmt::format("  - · {}\n", markdown::literal(detail)));
    }
  }
  return text.text();
}

}  // namespace

std::string comparison_markdown(const TorchComparison& comparison) {
  markdown::LimitedText rest(comparison_part_budget);
  for (const std::string& warning : comparison.warnings)
    rest.add(fmt::format("\n> **Warning:** {}\n", markdown::literal(warning)));
  if (!comparison.not_judged.empty()) rest.add("\n### Not judged\n\n");
  for (const std::string& line : comparison.not_judged)
    rest.add(fmt::format("- No verdict for {}\n", markdown::literal(line)));
  for (const auto& [title, names] : other_packages(comparison)) {
    Strings shown;
    for (const std::string& name : *names | std::views::take(details_in_markdown))
      shown.push_back(markdown::code(name));
    if (names->size() > shown.size()) shown.emplace_back("and more");
    rest.add(fmt::format("\n**{}:** {}\n", markdown::literal(title), join(shown, ", ")));
  }
  return fmt::format("## matrix compare\n\n**{}**\n\n{}\n{}{}{}", markdown::literal(comparison.summary),
                     markdown::literal(comparison_caption(comparison)), packages_markdown(comparison),
                     rest.text(), differences_markdown(comparison));
}

}  // namespace matrix
