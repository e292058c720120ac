#include "analysis/search/release_rules.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/search/name_history.hpp"
#include "engine/workers.hpp"
#include "fixes/torch_needs.hpp"

namespace matrix {
namespace {

constexpr std::uint64_t large_wheel = 20'000'000;
/// A package that has had no binaries for more releases than this has given them up.
constexpr int releases_looked_back = 2;
/// Of a longer request, only the packages that use torch have their history looked at.
constexpr std::size_t leading_packages = 10;

/// The day on which the next minor release after this torch came out; empty if that is not known.
std::string day_of_successor(const TorchDb& torches, const std::string& torch) {
  for (const TorchSummary* summary : torches.summaries()) {
    if (version_less(minor_version(torch), minor_version(summary->version))) return summary->released;
  }
  return {};
}

std::string older_than(const Package& release) {
  return release.name + "<" + public_version(release.version);
}

}  // namespace

bool is_large(const Package& wheel) { return wheel.size >= large_wheel; }

bool ReleaseRules::is_given(const Package& release) const {
  const Requirement* named = request_.named(release.name);
  return release.direct || (named != nullptr && !named->specifier.pinned().empty()) ||
         (request_.start && lookup(request_.start->versions, release.name) == release.version);
}

bool ReleaseRules::is_unwanted_prerelease(const Package& release, bool is_doubted) {
  const Requirement* named = request_.named(release.name);
  if (!is_prerelease(release.version) || request_.indexes.prereleases || is_given(release) ||
      (named != nullptr && names_prerelease(*named)) ||
      contains(request_.constraints, release.name + ">=0.dev0"))
    return false;
  if (request_.wants_nightlies()) {
    if (!is_pure(release) || !local_version(release.version).empty()) return false;
  } else if (named == nullptr && !is_doubted && release.name != "torch") {
    return false;  // uv takes a pre-release where the package that depends on it asks for one.
  }
  return resolver_.newest(release.name, {"--prerelease=disallow"}).has_value();
}

void ReleaseRules::before_check(const Packages& set, const std::set<std::string>& doubted, FaultList& found) {
  const std::string& torch = found.set().at("torch");
  if (!request_.variant.empty() && variant_of(torch) != request_.variant)
    return found.add(ReleaseFault{"torch", torch});
  for (const Package& release : set) {
    if (is_unwanted_prerelease(release, doubted.contains(release.name)))
      found.add(ReleaseFault{release.name, release.version, "", "",
                             request_.wants_nightlies() ? Severity::mild : Severity::fails});
  }
  for (const std::string& limit : needs_of_torch(torch).to_run) {
    const ReleaseFault fault{"torch", torch, limit, "", Severity::last_resort};
    if (found.set().contains(required_name(limit)) && fault.holds_for(found.set()))
      found.add(fault, {CauseId::numpy_abi, fmt::format("It needs {}, which it does not declare.", limit)});
  }
}

bool ReleaseRules::has_binaries(const Package& release) const {
  return !is_pure(release) && !is_source(release) &&
         services_.analyzer.wheels().outline(release, false).may_use_torch;
}

bool ReleaseRules::is_extension(Package newest) {
  for (int back = 0; !has_binaries(newest); ++back) {
    std::optional<Package> older =
        back == releases_looked_back ? std::nullopt : resolver_.newest(older_than(newest));
    if (!older) return false;
    newest = std::move(*older);
  }
  return true;
}

std::string ReleaseRules::avoiding_source(const Package& release) {
  const std::string had = request_.start ? lookup(request_.start->versions, release.name) : "";
  if (!is_source(release) || (!had.empty() && version_less(had, release.version))) return {};
  const std::optional<Package> wheel = resolver_.newest(older_than(release), {"--only-binary=:all:"});
  if (wheel && is_extension(*wheel)) return {};
  return fmt::format("{0}>={1},!={1}", release.name, public_version(release.version));
}

void ReleaseRules::skip_by_extra(const Package& release, const std::string& extra, FaultList& found) {
  if (request_.torch().specifier.text().empty() && !request_.installed_torch) return;
  try {
    const Packages fitting =
        resolver_.resolve_instead({fmt::format("{}[{}]", release.name, extra), request_.torch().text});
    if (const Package* newest = find_package(fitting, release.name))
      found.add(ReleaseFault{release.name, release.version, "",
                             release.name + "<=" + public_version(newest->version), Severity::last_resort});
  } catch (const NotPublished&) {
    return;
  }
}

void ReleaseRules::skip_by_name(const Packages& set, const Blame& blame, const Evidence& evidence,
                                FaultList& found) {
  const Package* user = find_package(set, blame.package);
  const Package* provider = find_package(set, blame.provider);
  if (!evidence.imports || user == nullptr || provider == nullptr || provider->direct) return;
  const Requirement* named = request_.named(provider->name);
  if (named != nullptr && !named->specifier.pinned().empty()) return;
  const auto fault = std::ranges::find_if(evidence.imports->faults, [&](const ImportFault& one) {
    return one.reach == ImportFault::Reach::certain && one.provider == provider->name &&
           one.kind != ImportFault::Kind::version_guard && contains(one.name, ".");
  });
  if (fault == evidence.imports->faults.end()) return;
  const std::string requirement =
      NameHistory(services_, resolver_, *fault, evidence.python.version).requirement(*user, *provider);
  if (requirement.empty()) return;
  found.add(ReleaseFault{user->name, user->version, requirement, "", Severity::unread});
  found.reasons.back().cause.evidence.push_back("Going by the releases that were read, it needs " +
                                                requirement);
}

void ReleaseRules::after_check(const Packages& set, const std::vector<Cell>& cells, FaultList& found) {
  std::set<std::string> watched;
  for (const Cell& cell : cells) {
    if (request_.named(required_name(cell.extension)) != nullptr)
      watched.insert(required_name(cell.extension));
  }
  for (std::size_t i = 0; i < std::min(request_.packages.size(), leading_packages); ++i)
    watched.insert(request_.packages[i].name);
  Packages plain;
  Strings names;
  for (const Package& release : set) {
    if (is_given(release) || !(is_pure(release) || is_source(release))) continue;
    plain.push_back(release);
    names.push_back(release.name);
  }
  const Packages newest = resolver_.newest(names);
  std::vector<char> lacks_binaries(plain.size());
  for_each_index(plain.size(), Capacity().connections, [&](std::size_t i) {
    const bool looks_back =
        (is_pure(plain[i]) || plain[i].version != newest[i].version) && watched.contains(plain[i].name);
    lacks_binaries[i] = static_cast<char>(looks_back ? is_extension(newest[i]) : has_binaries(newest[i]));
  });
  for (std::size_t i = 0; i < plain.size(); ++i) {
    if (lacks_binaries[i] == 0) continue;
    found.add({plain[i].name, plain[i].version, "", avoiding_source(plain[i]), Severity::last_resort},
              {CauseId::unknown, is_source(plain[i]) ? "It has no wheel, and newer releases have."
                                                     : "It has no binaries, and other releases have."});
  }
}

void ReleaseRules::presume(const Package& wheel, Direction direction, FaultList& found) {
  if (!is_large(wheel) || wheel.uploaded.empty() || !local_version(wheel.version).empty() || is_given(wheel))
    return;
  const std::string& torch = found.set().at("torch");
  if (direction == Direction::older) {
    found.add(ReleaseFault{wheel.name, wheel.version, "", wheel.name + ">=" + wheel.version,
                           request_.fixes_torch() ? Severity::fails : Severity::unread});
    found.reasons.back().cause.evidence.emplace_back("Its older releases were not read");
    return;
  }
  const std::string day =
      direction == Direction::newer ? day_of_successor(services_.analyzer.torches(), torch) : "";
  for (std::optional<Package> release = wheel;
       !day.empty() && (release = resolver_.newest(older_than(*release)));) {
    if (release->uploaded < day || !is_large(*release)) return;
    found.add({release->name, release->version, "torch!=" + torch, "", Severity::unread},
              {CauseId::unknown, fmt::format("It was not read: it takes {}, and came out after the next "
                                             "torch, like a release that was built for a later one.",
                                             byte_size(release->size))});
    resolver_.remember(*release);
  }
}

}  // namespace matrix
