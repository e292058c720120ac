#include "analysis/check/arguments.hpp"

#include <cctype>

#include "packages/version.hpp"

namespace matrix {

bool is_url(const std::string& argument) { return starts_with_any(argument, {"http://", "https://"}); }

bool is_path(const std::string& argument) {
  if (contains(argument, "://")) return false;
  return fs::exists(argument) || contains(argument, "/") ||
         matches_any({"*.whl", "*.so", "*.so.*"}, argument);
}

std::string torch_requirement(const std::string& argument) {
  if (argument.empty()) throw BadInput("'' is neither a path nor a requirement");
  const auto first = static_cast<unsigned char>(argument.front());
  if (std::isalpha(first) != 0) return argument;
  return (std::isdigit(first) != 0 ? "torch==" : "torch") + argument;
}

std::string range_of_torch(const std::string& argument) {
  if (is_url(argument) || is_path(argument)) return {};
  const Requirement requirement = Requirement::lenient(torch_requirement(argument));
  return requirement.name == "torch" && requirement.specifier.pinned().empty() ? requirement.specifier.text()
                                                                               : "";
}

std::vector<ColumnEntry> column_entries(const Strings& torches, const ColumnEntry& pattern) {
  std::vector<ColumnEntry> entries;
  for (const std::string& argument : torches) {
    ColumnEntry& entry =
        entries.emplace_back(ColumnEntry{.common = {.where = "--torch", .settings = pattern.common.settings},
                                         .variants = {""},
                                         .pythons = pattern.pythons});
    if (is_url(argument) || is_path(argument)) {
      entry.common.kind =
          is_url(argument) || argument.ends_with(".whl") ? ColumnKind::wheel : ColumnKind::installed;
      entry.common.source = is_url(argument) ? argument : fs::absolute(argument).string();
      continue;
    }
    entry.selection.range = range_of_torch(argument);
    if (!entry.selection.range.empty()) continue;
    const std::string version = Requirement::lenient(torch_requirement(argument)).specifier.pinned();
    if (version.empty())
      throw BadInput("with a matrix file, --torch takes a version, a range, a wheel or an environment, not " +
                     argument);
    entry.selection.versions = {public_version(version)};
    entry.variants = {variant_of(version)};
  }
  return entries;
}

Package wheel_at(const CheckServices& services, const std::string& argument) {
  if (!is_url(argument)) return {.url = Url::of_path(fs::absolute(argument).string())};
  Package wheel{.url = Url(argument)};
  services.resolver.stamp(wheel, {});
  wheel.url = services.resolver.authorize(wheel.url, {});
  return wheel;
}

}  // namespace matrix
