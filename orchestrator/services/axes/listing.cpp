// uv has no command that lists versions. Asking again below the last answer walks down them.

#include "services/axes/listing.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "packages/version.hpp"

namespace matrix {
namespace {

constexpr std::size_t version_limit = 500;

/// The versions of one package on one index, for one Python.
class VersionLister {
 public:
  VersionLister(Resolver& resolver, std::string package, Indexes indexes, const Interpreter& python,
                bool nightly)
      : resolver_(resolver),
        package_(std::move(package)),
        indexes_(std::move(indexes)),
        python_(python),
        nightly_(nightly) {}

  /// Newest first.
  Strings select(const Selection& selection) {
    Strings versions;
    for (const std::string& night : selection.nights) {
      const std::string version = newest_night_until(night);
      if (night_of(version) == night) versions.push_back(version);
    }
    if (!selection.nights.empty()) return versions;
    const std::size_t most =
        selection.latest > 0 ? static_cast<std::size_t>(selection.latest) : version_limit;
    const std::string range = nightly_ ? "" : selection.range + ",";
    std::string version = nightly_ ? newest_night_until(selection.to) : newest(selection.range);
    while (!version.empty() && night_of(version) >= selection.from) {
      if (!nightly_ || !night_of(version).empty()) versions.push_back(version);
      if (versions.size() == most) break;
      version = newest(fmt::format("{}<{}", range, version));
    }
    return versions;
  }

 private:
  std::string newest(const std::string& specifier) {
    const auto found = resolver_.find_newest(package_ + specifier, indexes_, python_, nightly_);
    return found ? public_version(found->version) : std::string();
  }

  /// A night's version starts with that of the coming release, which only the index knows.
  std::string newest_night_until(const std::string& date) {
    std::string version = newest("");
    while (!version.empty() && (night_of(version).empty() || (!date.empty() && night_of(version) > date))) {
      const std::size_t dev = version.find(".dev");
      version = newest(night_of(version).empty() ? fmt::format("<{}", version)
                                                 : fmt::format("<={}.dev{}", version.substr(0, dev), date));
    }
    return version;
  }

  Resolver& resolver_;
  std::string package_;
  Indexes indexes_;
  const Interpreter& python_;
  bool nightly_;
};

/// The versions that one variant has for one Python.
struct AvailableVersions {
  std::string variant;
  std::string python;
  Strings versions;
  std::optional<NoVerdict> obstacle;
};

std::string range_label(const Selection& selection) {
  if (!selection.range.empty()) return selection.range == ">=0" ? "latest" : selection.range;
  if (selection.from.empty() && !selection.to.empty()) return "nightly-until-" + selection.to;
  if (selection.from.empty()) return fmt::format("nightly-last-{}", selection.latest);
  return fmt::format("nightly-{}-{}", selection.from, selection.to.empty() ? "now" : selection.to);
}

std::vector<ListedVersion> choose_versions(const Selection& selection,
                                           const std::vector<AvailableVersions>& availability) {
  Strings all;
  for (const AvailableVersions& available : availability) append(all, available.versions);
  std::ranges::sort(all, version_less);
  all.erase(std::unique(all.begin(), all.end()), all.end());

  std::vector<ListedVersion> chosen;
  for (const std::string& version : selection.versions) chosen.push_back({version, version});
  for (const std::string& night : selection.nights) {
    const auto found = std::ranges::find(all, night, night_of);
    chosen.push_back(found != all.end() ? ListedVersion{*found, *found} : ListedVersion{"dev" + night});
  }
  if (!chosen.empty()) return chosen;
  const auto most = static_cast<std::ptrdiff_t>(selection.latest);
  if (most > 0 && std::ssize(all) > most) all.erase(all.begin(), all.end() - most);
  for (const std::string& version : all)
    chosen.push_back({.label = version, .version = version, .from_range = true});
  if (chosen.empty()) chosen.push_back({range_label(selection)});
  return chosen;
}

void list_combinations(const ListRequest& request, const std::vector<ListedVersion>& versions,
                       const std::vector<AvailableVersions>& availability,
                       std::vector<ListedVersion>& result) {
  for (const ListedVersion& version : versions) {
    for (const AvailableVersions& available : availability) {
      ListedVersion& item = result.emplace_back(version);
      item.variant = available.variant;
      item.python = available.python;
      item.obstacle = available.obstacle;
      if (item.obstacle || contains(available.versions, item.version)) continue;
      item.obstacle = {item.from_range ? State::excluded : State::unavailable,
                       fmt::format("the index has no {} {}{}{} for Python {}", request.package, item.label,
                                   item.variant.empty() ? "" : " as ", item.variant, item.python),
                       true};
    }
  }
}

}  // namespace

std::vector<ListedVersion> list_versions(Resolver& resolver, Pythons& pythons, const ListRequest& request) {
  const Selection& selection = request.selection;
  std::vector<AvailableVersions> availability;
  for (const std::string& variant : request.variants) {
    for (const std::string& python : request.pythons) {
      AvailableVersions& available =
          availability.emplace_back(AvailableVersions{variant, python, selection.versions});
      if (!selection.versions.empty()) continue;
      try {
        const Sources sources = expand(request.settings, placeholders(variant, python)).sources;
        for (const Indexes& indexes : resolver.places_for(sources, variant, selection.nightly())) {
          available.versions =
              VersionLister(resolver, request.package, indexes, pythons.get(python), selection.nightly())
                  .select(selection);
          if (!available.versions.empty()) break;
        }
      } catch (...) {
        available.obstacle = current_obstacle();
      }
    }
  }
  const std::vector<ListedVersion> common = choose_versions(selection, availability);
  std::vector<ListedVersion> result;
  for (const std::string& variant : request.variants) {
    std::vector<AvailableVersions> own;
    std::ranges::copy_if(availability, std::back_inserter(own),
                         [&](const AvailableVersions& available) { return available.variant == variant; });
    const auto has = [&](const ListedVersion& one) {
      return std::ranges::any_of(own, [&](const AvailableVersions& available) {
        return available.obstacle || contains(available.versions, one.version);
      });
    };
    // A variant that has none of them must not drop out: it gets its own newest, or no verdict.
    list_combinations(request,
                      std::ranges::any_of(common, has) || !common.front().from_range
                          ? common
                          : choose_versions(selection, own),
                      own, result);
  }
  if (selection.versions.empty() && selection.nights.empty()) {
    std::ranges::stable_sort(result, version_less, &ListedVersion::label);
  } else {
    std::ranges::stable_sort(result, {}, [&](const ListedVersion& one) {
      return std::ranges::find(common, one.label, &ListedVersion::label);
    });
  }
  return result;
}

}  // namespace matrix
