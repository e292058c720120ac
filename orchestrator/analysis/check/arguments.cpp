#include "analysis/check/arguments.hpp"

#include <fmt/format.h>

#include <cctype>

#include "analysis/check/set_files.hpp"
#include "packages/version.hpp"
#include "packages/wheel_name.hpp"

namespace matrix {

bool is_url(const std::string& argument) { return starts_with_any(argument, {"http://", "https://"}); }

bool is_path(const std::string& argument) {
  if (contains(argument, "://") || argument.starts_with("conda:")) return false;
  return fs::exists(argument) || contains(argument, "/") ||
         matches_any({"*.whl", "*.so", "*.so.*"}, argument);
}

std::string torch_requirement(const std::string& argument) {
  if (argument.empty()) throw BadInput("'' is neither a path nor a requirement");
  const auto first = static_cast<unsigned char>(argument.front());
  if (std::isalpha(first) != 0) return argument;
  return (std::isdigit(first) != 0 ? "torch==" : "torch") + argument;
}

std::optional<ColumnEntry> channel_entry(const std::string& argument) {
  if (!starts_with_any(argument, {"conda:", "test:", "nightly:"})) return std::nullopt;
  const std::string channel = argument.substr(0, argument.find(':'));
  const std::string rest = argument.substr(channel.size() + 1);
  ColumnEntry entry{.common = {.where = "--torch"}};
  if (channel == "conda") {
    if (!required_name(rest.substr(rest.rfind(':') + 1)).starts_with("pytorch"))
      throw BadInput(argument + " names no torch of conda's, as conda:pytorch=2.6.0=cpu* does");
    entry.common.kind = ColumnKind::conda;
    entry.common.source = rest;
    return entry;
  }
  const std::string version = rest.substr(0, rest.find('+'));
  const bool is_nightly = channel == "nightly";
  if (version == "latest") {
    entry.selection = {.range = is_nightly ? "" : ">=0", .night_range = is_nightly, .latest = 1};
  } else if (Version::parse(version) && is_nightly != night_of(version).empty()) {
    entry.selection.versions = {version};
  } else {
    throw BadInput(fmt::format(
        "after '{0}:' comes a version of that channel or 'latest', as in {0}:latest+cpu; not '{1}'", channel,
        rest));
  }
  entry.variants = {rest == version ? "cpu" : variant_of("0" + rest.substr(version.size()))};
  entry.common.settings.sources.test_channel = !is_nightly;
  return entry;
}

void refuse_set_files(const Strings& extensions) {
  for (const std::string& argument : extensions) {
    if (matches_any({"*.txt", "*.toml", "*.lock"}, argument) && fs::is_regular_file(argument))
      throw BadInput("to check the packages of a file, put -r before it: -r " + argument);
  }
}

MachineSpec with_platform_of(const Strings& torches, const MachineSpec& machine) {
  std::vector<PlatformName> platforms;
  for (const std::string& argument : torches) {
    const auto wheel = WheelName::parse(Url(argument).file());
    platforms.push_back(wheel ? wheel->tag.platform() : PlatformName());
  }
  return with_defaults(machine, machine_of_platforms(platforms));
}

std::string range_of_torch(const std::string& argument) {
  if (is_url(argument) || is_path(argument) || channel_entry(argument)) return {};
  const Requirement requirement = Requirement::lenient(torch_requirement(argument));
  return requirement.name == "torch" && requirement.specifier.pinned().empty() ? requirement.specifier.text()
                                                                               : "";
}

std::vector<ColumnEntry> column_entries(const Strings& torches, const ColumnEntry& pattern) {
  std::vector<ColumnEntry> entries;
  for (const std::string& argument : torches) {
    if (std::optional<ColumnEntry> entry = channel_entry(argument)) {
      entry->pythons = pattern.pythons;
      entries.push_back(std::move(*entry));
      continue;
    }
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
