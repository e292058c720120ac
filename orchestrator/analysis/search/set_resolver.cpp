#include "analysis/search/set_resolver.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "fixes/torch_needs.hpp"
#include "services/tools/no_builds.hpp"

namespace matrix {
namespace {

constexpr std::size_t source_limit = 200;
constexpr std::size_t unserved_limit = 2;

/// The requirement with its name, its extras and its marker, and no range.
Requirement without_range(const Requirement& requirement) {
  const std::size_t marker = requirement.text.find(';');
  return Requirement::lenient(fmt::format(
      "{}{}{}", requirement.name, requirement.extras.empty() ? "" : "[" + join(requirement.extras, ",") + "]",
      marker == std::string::npos ? "" : requirement.text.substr(marker)));
}

}  // namespace

Strings SetResolver::options() const {
  Strings words;
  for (const auto& [name, where] : request_.no_binary)
    words.push_back((where.empty() ? "--only-binary=" : "--no-binary=") + name);
  if (request_.indexes.prereleases || request_.wants_nightlies()) words.emplace_back("--prerelease=allow");
  return words;
}

SetQuery SetResolver::query_for(const Strings& requirements) const {
  SetQuery query{requirements, request_.indexes, request_.constraints, request_.provided};
  query.overrides = request_.overrides;
  query.options = options();
  if (request_.start) append(query.left_out, request_.start->left_out);
  if (request_.installed_torch) {
    query.installed_torch = request_.installed_torch->name;
    append(query.constraints, needs_of_torch(query.installed_torch).to_run);
  }
  return query;
}

const SourcePackage& SetResolver::source(const Package& release) {
  const std::string pin = pin_of(release);
  if (!sources_.contains(pin)) {
    if (budget_.paid.insert(pin).second) budget_.spend_bytes(release.size);
    sources_[pin] = read_source_package(services_.tools, release);
  }
  return sources_.at(pin);
}

const Metadata& SetResolver::metadata(const Package& release) {
  if (is_source(release)) return source(release).metadata;
  const std::string pin = pin_of(release);
  if (!metadata_.contains(pin)) {
    const std::optional<PackageFacts> recorded = services_.analyzer.torches().facts_of(release.sha256);
    Metadata read =
        recorded ? recorded->metadata : services_.analyzer.wheels().outline(release, true).metadata;
    metadata_[pin] = {release.name, release.version, std::move(read.requirements)};
  }
  return metadata_.at(pin);
}

std::vector<Metadata> SetResolver::declared(const ReleaseFaults& faults) {
  std::map<std::string, Metadata> changed;
  const auto entry = [&](const std::string& pin) -> std::vector<Requirement>& {
    return changed.try_emplace(pin, metadata(releases_.at(pin))).first->second.requirements;
  };
  for (const std::string& pin : unbuilt_) entry(pin);
  for (const auto& [name, dependencies] : request_.overridden) {
    const Requirement* named = request_.named(name);
    const std::optional<Package> release = named == nullptr ? std::nullopt : newest(named->text);
    if (!release) continue;
    remember(*release);
    for (Requirement& one : entry(pin_of(*release))) {
      if (contains(dependencies, one.name)) one = without_range(one);
    }
  }
  for (const ReleaseFault& fault : faults) {
    const std::string pin = fault.package + "==" + fault.version;
    if (!fault.requirement.empty() && releases_.contains(pin))
      entry(pin).push_back(Requirement::lenient(fault.requirement));
  }
  std::vector<Metadata> all;
  all.reserve(changed.size());
  for (auto& [pin, one] : changed) all.push_back(std::move(one));
  return all;
}

Packages SetResolver::solve(SetQuery query, const ReleaseFaults& faults) {
  for (const ReleaseFault& fault : faults) {
    // The user's override would replace the requirement, so the release itself has to go.
    const bool is_overridden =
        !fault.requirement.empty() &&
        std::ranges::count(request_.overrides, required_name(fault.requirement), required_name) > 0;
    if (fault.requirement.empty() || is_overridden) query.constraints.push_back(fault.avoided_by());
  }
  append(query.constraints, without_unread_);
  for (bool only_wheels = request_.prefers_wheels;;) {
    budget_.spend_request();
    query.declared = declared(faults);
    query.options = options();
    if (only_wheels) query.options.emplace_back("--only-binary=:all:");
    try {
      Packages set = client_.solve(query);
      // A fault that was known beforehand can be declared only once its release has been seen.
      bool is_told = true;
      for (const Package& release : set) {
        const auto concerns = [&](const ReleaseFault& fault) {
          return fault.package == release.name && fault.version == release.version &&
                 !fault.requirement.empty();
        };
        if (releases_.emplace(pin_of(release), release).second && std::ranges::any_of(faults, concerns))
          is_told = false;
      }
      if (is_told) return set;
    } catch (const NoWheels&) {
      if (!std::exchange(only_wheels, false)) throw;
    } catch (const NotServed& trouble) {
      if (unread_.size() == unserved_limit) throw;
      unread_.push_back(
          fmt::format("{} could not be read: {}", replace_all(trouble.pin, "==", " "), trouble.what()));
      query.constraints.push_back(without_unread_.emplace_back(replace_all(trouble.pin, "==", "!=")));
    } catch (const NeedsBuild& wanted) {
      const std::optional<Package> release = client_.newest(
          wanted.package + "===" + wanted.version, request_.indexes, {"--no-binary=" + wanted.package});
      if (!release || unbuilt_.size() == source_limit || !unbuilt_.insert(pin_of(*release)).second) throw;
      remember(*release);
    }
  }
}

Packages SetResolver::resolve(const Strings& constraints, const ReleaseFaults& faults) {
  Strings requirements;
  for (const Requirement& one : request_.packages) requirements.push_back(one.text);
  if (request_.start) append(requirements, request_.start->requirements);
  SetQuery query = query_for(requirements);
  append(query.constraints, constraints);
  if (request_.start) query.preferred = request_.start->versions;
  for (const std::string& name : request_.priorities().asked_for) query.preferred.erase(name);
  // Naming torch changes the order in which uv decides, so it is named only if nothing requires it.
  if (!adds_torch_ && !query.requirements.empty()) {
    Packages set = solve(query, faults);
    if (request_.installed_torch || find_package(set, "torch") != nullptr) return set;
  }
  adds_torch_ = true;
  query.requirements.emplace_back("torch");
  return solve(std::move(query), faults);
}

Packages SetResolver::resolve_instead(const Strings& requirements) {
  return solve(query_for(requirements), {});
}

Packages SetResolver::newest(const Strings& requirements) {
  SetQuery query{.indexes = request_.indexes, .options = options()};
  query.options.emplace_back("--no-deps");
  StringMap asked;
  for (const std::string& text : requirements) {
    if (!newest_.contains(text)) query.requirements.push_back(asked[required_name(text)] = text);
  }
  for (const Package& release : asked.empty() ? Packages() : client_.solve(query))
    newest_[asked[release.name]] = release;
  Packages releases;
  releases.reserve(requirements.size());
  for (const std::string& text : requirements) releases.push_back(newest_[text]);
  return releases;
}

std::optional<Package> SetResolver::newest(const std::string& requirement, const Strings& options) {
  return client_.newest(requirement, request_.indexes, options.empty() ? this->options() : options);
}

}  // namespace matrix
