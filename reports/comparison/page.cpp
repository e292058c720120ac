#include <fmt/format.h>

#include <kainjow/mustache.hpp>
#include <span>

#include "reports/comparison/outline.hpp"
#include "reports/comparison/reports.hpp"
#include "reports/printable.hpp"
#include "text/embedded.hpp"

namespace matrix {

const EmbeddedFiles& page_files();

namespace comparison_html {
namespace {

using kainjow::mustache::data;
using kainjow::mustache::list;
using kainjow::mustache::object;

constexpr std::size_t groups_listed = 40;
constexpr std::size_t details_listed = 50;
constexpr std::size_t longest_line = 400;

/// A list that the template can test for being empty, apart from going through it.
data lines_of(std::span<const std::string> texts) {
  list items;
  for (const std::string& text : texts) items.emplace_back(shortened(printable_line(text), longest_line));
  return items.empty() ? data(false) : data(object{{"lines", items}});
}

data builds(const TorchComparison& comparison) {
  list names;
  for (const ComparedTorch& torch : comparison.torches) names.emplace_back(printable_line(torch.name));
  list rows;
  for (const FactRow& row : fact_rows(comparison)) {
    list values;
    for (const std::string& value : row.values)
      values.emplace_back(object{{"value", printable_line(value)}, {"differs", value != row.values.front()}});
    rows.emplace_back(object{{"label", row.label}, {"values", values}});
  }
  return rows.empty() ? data(false) : data(object{{"names", names}, {"rows", rows}});
}

list affected(const TorchComparison& comparison) {
  list sections;
  for (const PackageSection& section : package_sections(comparison)) {
    list groups;
    for (const ChangeGroup& group : section.groups) {
      list packages;
      for (const AffectedPackage* package : group.packages) {
        packages.emplace_back(object{{"name", printable_line(package->extension)},
                                     {"declared", package->declared},
                                     {"metadata", std::string(declared_text(*package))},
                                     {"summary", printable_line(package->summary)},
                                     {"evidence", lines_of(package->evidence)}});
      }
      groups.emplace_back(object{{"cause", to_string(group.first->cause)},
                                 {"count", counted(group.packages.size(), "package")},
                                 {"change", printable_line(group.first->change)},
                                 {"packages", packages}});
    }
    sections.emplace_back(object{
        {"title", printable_line(section.title)}, {"is_broken", section.is_broken}, {"groups", groups}});
  }
  return sections;
}

data difference_card(const Difference& difference) {
  list groups;
  std::span<const std::string> rest = difference.details;
  for (const DetailGroup& group : difference.groups) {
    if (groups.size() == groups_listed) break;
    const std::size_t shown = std::min(group.count, details_listed);
    groups.emplace_back(
        object{{"name", printable_line(group.name)},
               {"count", std::to_string(group.count)},
               {"is_open", difference.details.size() <= 4},
               {"members", lines_of(rest.first(shown))},
               {"more", shown == group.count ? data(false) : data(std::to_string(group.count - shown))}});
    rest = rest.subspan(group.count);
  }
  return object{
      {"cause", to_string(difference.cause)},
      {"affects_cpu", difference.affects_cpu},
      {"summary", printable_line(difference.summary)},
      {"groups", groups},
      {"facts", groups.empty() ? lines_of(rest) : data(false)},
      {"elsewhere", groups.empty() || rest.empty() ? data(false) : data(std::to_string(rest.size()))}};
}

list differences(const TorchComparison& comparison) {
  list sections;
  for (const DifferenceSection& section : difference_sections(comparison)) {
    list cards;
    for (const Difference* difference : section.differences) cards.push_back(difference_card(*difference));
    sections.emplace_back(object{{"title", printable_line(section.title)}, {"cards", cards}});
  }
  return sections;
}

std::string render(const TorchComparison& comparison) {
  const auto embedded = [](std::string_view name) { return std::string(page_files().at(name)); };
  list others;
  for (const auto& [title, names] : other_packages(comparison))
    others.emplace_back(
        object{{"title", printable_line(title)}, {"names", printable_line(join(*names, ", "))}});
  const object page{{"summary", printable_line(comparison.summary)},
                    {"outcome", comparison.breaks_something()   ? "unexpected"
                                : comparison.not_judged.empty() ? "as-expected"
                                                                : "incomplete"},
                    {"caption", printable_line(comparison_caption(comparison))},
                    {"warnings", lines_of(comparison.warnings)},
                    {"affected", affected(comparison)},
                    {"not_judged", lines_of(comparison.not_judged)},
                    {"others", others.empty() ? data(false) : data(object{{"lists", others}})},
                    {"builds", builds(comparison)},
                    {"differences", differences(comparison)},
                    {"not_checked", lines_of(comparison.not_checked)},
                    {"styles", embedded("theme.css") + embedded("page.css") + embedded("comparison.css")}};
  return kainjow::mustache::mustache(embedded("comparison.mustache")).render(page);
}

}  // namespace
}  // namespace comparison_html

std::string comparison_page(const TorchComparison& comparison) { return comparison_html::render(comparison); }

}  // namespace matrix
