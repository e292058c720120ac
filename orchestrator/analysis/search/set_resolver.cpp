#include "analysis/search/set_resolver.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/check/whole_set.hpp"
#include "diagnose/wording.hpp"
#include "fixes/torch_needs.hpp"

namespace matrix {
namespace {

constexpr int set_limit = 300;

std::string pin_of(const Package& wheel) { return wheel.name + "==" + wheel.version; }

bool has_cell(const Run& run, const Package& wheel) {
  return std::ranges::count(run.cells, pin_of(wheel), &Cell::extension) > 0;
}

}  // namespace

void SetResolver::reject(Strings packages, Cause cause) {
  packages.insert(packages.begin(), "torch==" + torch_.version);
  rejected_.push_back({std::move(packages), std::move(cause)});
}

const Packages& SetResolver::solve(const Strings& requirements, const Strings& left_out) {
  // Unless the user allows pre-releases, a dependency gets one only where no release will do.
  Indexes indexes = torch_.indexes;
  for (indexes.prereleases = request_.indexes.prereleases;; indexes.prereleases = true) {
    try {
      return client_.resolver().solve(requirements, constraints_, left_out, indexes, client_.python());
    } catch (const NotPublished&) {
      if (indexes.prereleases || !torch_.indexes.prereleases) throw;
    }
  }
}

const Packages& SetResolver::resolve(std::size_t pinned) {
  Strings requirements;
  if (!torch_.pin.empty()) requirements.push_back(torch_.pin);
  for (const Requirement& requested : request_.packages) {
    const auto choice = std::ranges::find(choices_, requested.text,
                                          [](const Choice& one) { return one.releases->requirement().text; });
    requirements.push_back(choice - choices_.begin() < static_cast<std::ptrdiff_t>(pinned)
                               ? choice->releases->pin(choice->place)
                               : requested.text);
  }
  for (;;) {
    Strings left_out = sources_;
    if (torch_.pin.empty()) left_out.emplace_back("torch");
    try {
      return solve(requirements, left_out);
    } catch (const NoWheels& source) {
      if (contains(left_out, source.package) || contains(constrained_, source.package) ||
          source.package == "torch" ||
          std::ranges::count(request_.packages, source.package, &Requirement::name) > 0)
        throw;
      sources_.push_back(source.package);
    }
  }
}

std::size_t SetResolver::refused_from() {
  for (std::size_t pinned = 0; pinned < choices_.size(); ++pinned) {
    try {
      resolve(pinned);
    } catch (const NotPublished&) {
      return pinned;
    }
  }
  return choices_.size();
}

bool SetResolver::step(std::size_t count) {
  for (; count > 0; --count) {
    Choice& choice = choices_[count - 1];
    if (const auto next = picker_.pick(*choice.releases, choice.place + 1)) {
      choice.place = *next;
      for (std::size_t later = count; later < choices_.size(); ++later)
        choices_[later].place = choices_[later].first;
      return true;
    }
  }
  return false;
}

void SetResolver::avoid(const std::string& name, const std::string& version) {
  append_once(constrained_, name);
  constraints_.push_back(fmt::format("{}!={}", name, version));
  ReleaseList& releases = client_.releases(Requirement::lenient(name), torch_.indexes);
  std::size_t place = 0;
  while (releases.at(place) != nullptr && !version_less(releases.at(place)->version, version)) ++place;
  const std::optional<std::size_t> next = picker_.pick(releases, place);
  if (!next) constraints_.push_back(fmt::format("{}>={}", name, public_version(version)));
  for (; next && place < *next; ++place)
    constraints_.push_back(fmt::format("{}!={}", name, releases.at(place)->version));
}

bool SetResolver::avoid_other_torches(const Packages& wheels) {
  const std::size_t before = constraints_.size();
  for (Package wheel : wheels) {
    wheel.url = client_.resolver().authorize(wheel.url, torch_.indexes);
    const CandidateVerdict said = checker_.declared(wheel, torch_);
    if (said.fit == Compatibility::compatible) continue;
    reject({pin_of(wheel)}, said.cause);
    append_once(constrained_, wheel.name);
    constraints_.push_back(fmt::format("{}!={}", wheel.name, wheel.version));
  }
  return constraints_.size() > before;
}

bool SetResolver::avoid_pure_python(const Packages& wheels, const Run& run) {
  Strings names;
  for (const Package& wheel : wheels) {
    if (wheel.url.file().ends_with("-any.whl") && !wheel.direct && !has_cell(run, wheel) &&
        std::ranges::count(request_.packages, wheel.name, &Requirement::name) == 0)
      names.push_back(wheel.name);
  }
  if (names.empty()) return false;
  for (const Package& newest :
       client_.resolver().solve(names, {}, {}, torch_.indexes, client_.python(), false)) {
    const Package& taken = *find_package(wheels, newest.name);
    if (newest.url.file().ends_with("-any.whl") ||
        !checker_.is_extension(client_.releases(Requirement::lenient(newest.name), torch_.indexes)))
      continue;
    reject({pin_of(taken)}, {CauseId::unknown, "It has no binaries, and other releases have."});
    avoid(taken.name, taken.version);
    return true;
  }
  return false;
}

CheckResult SetResolver::check(const Packages& wheels) {
  ResolvedSet set{wheels};
  for (Package& wheel : set.wheels) wheel.url = client_.resolver().authorize(wheel.url, torch_.indexes);
  CheckPlan plan{.torches = {torch_.input}};
  if (const Package* own = find_package(set.wheels, "torch"))
    plan.torches = {{.name = torch_.version, .wheel = *own, .owns_set = true}};
  add_set(services_, std::move(set), client_.python().wanted, plan);
  return check_pairs(services_, plan);
}

bool SetResolver::has_namesake(const Package& wheel) {
  const Indexes& indexes = torch_.indexes;
  if (wheel.direct || !local_version(wheel.version).empty() ||
      (indexes.urls.empty() && indexes.find_links.empty()))
    return false;
  const Requirement same = Requirement::lenient(fmt::format("{}==={}", wheel.name, wheel.version));
  std::vector<Indexes> places;
  for (const std::string& url : indexes.urls) places.push_back({.urls = {url}, .exclusive = true});
  if (!indexes.no_index) places.push_back({.default_url = indexes.default_url});
  return std::ranges::any_of(places, [&](const Indexes& place) {
    ReleaseList& releases = client_.releases(same, place);
    if (releases.at(0) == nullptr) return false;
    const Package other = releases.wheel(0);
    return other.url.anonymous() != wheel.url.anonymous() &&
           (other.sha256.empty() || other.sha256 != wheel.sha256);
  });
}

Solution SetResolver::solution(const Packages& wheels, CheckResult checked) {
  Run& run = checked.run;
  Solution found{.torch = torch_.version,
                 .cuda = checked.evidence.front().torch.cuda,
                 .indexes = torch_.indexes,
                 .wheels = wheels};
  if (!torch_.pin.empty()) found.install.push_back(torch_.pin);
  Strings unread;
  for (const Requirement& requested : request_.packages) {
    const Package* wheel = find_package(wheels, requested.name);
    if (wheel == nullptr) continue;
    const auto choice = std::ranges::find(choices_, requested.text,
                                          [](const Choice& one) { return one.releases->requirement().text; });
    found.install.push_back(choice == choices_.end() ? pinned_to(requested, wheel->version)
                                                     : choice->releases->pin(choice->place));
    if (choice == choices_.end()) {
      if (!has_cell(run, *wheel)) unread.push_back(pin_of(*wheel));
    } else if (const CandidateVerdict& verdict = checker_.linked(*choice->releases, choice->place, torch_);
               verdict.fit != Compatibility::compatible) {
      found.fit = std::max(found.fit, verdict.fit);
      found.warnings.push_back(fmt::format("{}: {}", pin_of(*wheel), verdict.cause.summary));
    }
  }
  for (const Package& wheel : wheels) {
    const bool is_constrained = std::ranges::count(constraints_, wheel.name, required_name) > 0;
    if ((has_cell(run, wheel) || is_constrained ||
         (torch_.indexes.prereleases && is_prerelease(wheel.version))) &&
        std::ranges::count(found.install, wheel.name, required_name) == 0)
      found.install.push_back(pin_of(wheel));
  }
  for (std::string& pin : found.install) {
    const Package* wheel = find_package(wheels, required_name(pin));
    if (wheel == nullptr || !has_namesake(*wheel)) continue;
    pin = fmt::format("{} @ {}", pin.substr(0, pin.find('=')), wheel->url.anonymous());
    if (!wheel->sha256.empty()) pin += "#sha256=" + wheel->sha256;
  }
  if (!unread.empty())
    found.warnings.push_back(fmt::format(
        "No binaries that use torch, so only declared requirements were checked: {}.", listed(unread)));
  if (!sources_.empty())
    found.warnings.push_back(
        fmt::format("The installer will build from source, unchecked: {}.", listed(sources_)));
  found.cells = std::move(run.cells);
  return found;
}

std::optional<Solution> SetResolver::find_solution(const std::vector<ReleaseList*>& extensions) {
  std::vector<Rejection> passed_over;
  for (ReleaseList* releases : extensions) {
    const std::optional<std::size_t> first = picker_.pick(*releases);
    if (const auto& miss = picker_.nearest_miss()) (first ? passed_over : rejected_).push_back(*miss);
    if (!first) return std::nullopt;
    choices_.push_back({releases, *first, *first});
  }
  append(constraints_, needs_of_torch(torch_.version).to_run);
  for (int sets = 0; sets < set_limit; ++sets) {
    const Packages* wheels = nullptr;
    try {
      wheels = &resolve(choices_.size());
    } catch (const NotPublished& conflict) {
      const std::size_t count = refused_from();
      Strings pins;
      for (std::size_t i = 0; i < count; ++i) pins.push_back(choices_[i].releases->pin(choices_[i].place));
      // What we ruled out has its own entry, and is what uv would complain of.
      if (constrained_.empty() || count > 0)
        reject(pins, {CauseId::unknown, "An installer cannot resolve them.", {conflict.explanation()}});
      if (!step(count)) return std::nullopt;
      continue;
    }
    CheckResult checked = check(*wheels);
    bool sound = true;
    for (std::size_t i = 0; sound && i < checked.run.cells.size(); ++i) {
      const Cell& cell = checked.run.cells[i];
      const Evidence& evidence = checked.evidence[i];
      CandidateVerdict verdict = candidate_verdict(services_.analyzer.torches(), cell, evidence, {});
      if (!allows_torch(evidence.declared_torch, torch_.version))
        verdict = {
            .fit = Compatibility::incompatible,
            .cause = {CauseId::torch_version, fmt::format("It declares torch{}.", evidence.declared_torch)}};
      // What a dependency may or may not need is no reason to give up a set.
      if (verdict.fit <= tolerated_ ||
          (verdict.fit <= Compatibility::doubtful && verdict.cause.id != CauseId::torch_layout))
        continue;
      sound = false;
      const std::string name = required_name(cell.extension);
      reject(name == "torch" ? Strings() : Strings{cell.extension}, verdict.cause);
      const auto choice = std::ranges::find(
          choices_, name, [](const Choice& one) { return one.releases->requirement().name; });
      if (name == "torch" ||
          (choice != choices_.end() && !step(static_cast<std::size_t>(choice - choices_.begin()) + 1)))
        return std::nullopt;
      if (choice == choices_.end()) avoid(name, evidence.version);
    }
    for (const Package& wheel : *wheels) {
      const auto failure = known_failures_.find({torch_.version, pin_of(wheel)});
      if (!sound || failure == known_failures_.end()) continue;
      sound = false;
      reject({pin_of(wheel)}, failure->second);
      append_once(constrained_, wheel.name);
      constraints_.push_back(fmt::format("{}!={}", wheel.name, wheel.version));
    }
    if (!sound || (torch_.pin.empty() && avoid_other_torches(*wheels)) ||
        avoid_pure_python(*wheels, checked.run))
      continue;
    rejected_.insert(rejected_.end(), passed_over.begin(), passed_over.end());
    return solution(*wheels, std::move(checked));
  }
  throw InfrastructureError(
      State::error,
      fmt::format("{} sets were tried on torch {}; narrow the requirements", set_limit, torch_.version));
}

}  // namespace matrix
