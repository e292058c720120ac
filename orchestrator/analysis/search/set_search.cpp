#include "analysis/search/set_search.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "model/state.hpp"
#include "packages/requirement.hpp"

namespace matrix {
namespace {

constexpr std::size_t set_limit = 1000;
/// The fewest moves are found by branching, which could take very long where many choices are independent.
constexpr int branch_limit = 200;

std::string held_at(const std::string& name, const std::string& version) { return name + "==" + version; }

/// The order of the package's releases in two sets. Variants of one release are equal.
std::partial_ordering order_of(const std::string& name, const Versions& set, const Versions& other) {
  return Version::parse(public_version(lookup(set, name))) <=>
         Version::parse(public_version(lookup(other, name)));
}

}  // namespace

std::string ReleaseFault::avoided_by() const {
  return constraint.empty() ? package + "!=" + version : constraint;
}

bool ReleaseFault::holds_for(const Versions& set) const {
  if (!set.contains(package) || (constraint.empty() && set.at(package) != version)) return false;
  const Requirement needed = Requirement::lenient(requirement.empty() ? avoided_by() : requirement);
  return !set.contains(needed.name) || !needed.specifier.admits(set.at(needed.name));
}

Strings Priorities::moved_by(const Versions& set) const {
  Strings names;
  for (const auto& [name, version] : installed) {
    const std::string now = lookup(set, name, version);
    if (now != version && Version::parse(now) != Version::parse(version)) names.push_back(name);
  }
  return names;
}

bool Priorities::prefers(const Versions& set, const Versions& other) const {
  const auto by_age = [&](const Strings& names) {
    for (const std::string& name : names) {
      if (const auto order = order_of(name, set, other); std::is_neq(order)) return order;
    }
    return std::partial_ordering::equivalent;
  };
  const auto cost = [&](const Versions& one) {
    const Strings moved = moved_by(one);
    return std::pair(contains(moved, kept_first), moved.size());
  };
  if (const auto order = by_age(newest_first); std::is_neq(order)) return std::is_gt(order);
  return cost(set) != cost(other) ? cost(set) < cost(other) : std::is_gt(by_age(newest_then));
}

bool SetSearch::is_tolerated(const ReleaseFault& fault) const {
  return fault.severity <= level_ && (fault.severity != Severity::last_resort || !last_resorts_ ||
                                      last_resorts_->contains(fault.package));
}

ReleaseFaults SetSearch::enforced() const {
  ReleaseFaults faults = faults_;
  std::erase_if(faults, [&](const ReleaseFault& fault) { return is_tolerated(fault); });
  return faults;
}

ResolverAnswer SetSearch::sound_set(const Strings& constraints, const std::optional<Versions>& rival) {
  for (std::set<Versions> proposed;;) {
    ResolverAnswer answer = provider_.resolve(constraints, enforced());
    if (!answer.set) return answer;
    const Versions& set = *answer.set;
    if (rival && !priorities_.prefers(set, *rival)) return {};
    const auto is_faulty = [&] {
      return std::ranges::any_of(enforced(), [&](const ReleaseFault& fault) { return fault.holds_for(set); });
    };
    if (!is_faulty() && judged_.insert(set).second) {
      for (ReleaseFault& fault : provider_.judge(set)) {
        if (std::ranges::count(faults_, fault) == 0) faults_.push_back(std::move(fault));
      }
    }
    if (!is_faulty()) return answer;
    if (!proposed.insert(set).second)
      throw InfrastructureError(State::error, "uv chose a set again that it was told to avoid");
    if (judged_.size() >= set_limit)
      throw InfrastructureError(State::error,
                                fmt::format("{} sets were tried; narrow the requirements", set_limit));
  }
}

ResolverAnswer SetSearch::first_set(const std::optional<Versions>& rival) {
  // Starting from what is installed spares the reading of newer releases that would move it.
  if (const std::string& name = priorities_.kept_first;
      priorities_.installed.contains(name) && priorities_.newest_first.empty()) {
    const std::string kept = held_at(name, priorities_.installed.at(name));
    ResolverAnswer answer = sound_set({kept});
    if (answer.set) {
      settled_ = {kept};
      return answer;
    }
  }
  return sound_set({}, priorities_.installed.empty() ? rival : std::nullopt);
}

void SetSearch::narrow_last_resorts(Versions& set) {
  const auto last_resorts_of = [&](const Versions& one) {
    std::set<std::string> names;
    for (const ReleaseFault& fault : faults_) {
      if (fault.severity == Severity::last_resort && fault.holds_for(one)) names.insert(fault.package);
    }
    return names;
  };
  std::set<std::string> needed = last_resorts_of(set);
  for (const std::string& name : std::set(needed)) {
    std::set<std::string> fewer = needed;
    if (fewer.erase(name) == 0 || fewer.empty()) continue;
    last_resorts_ = std::move(fewer);
    if (std::optional<Versions> other = sound_set(settled_).set) {
      set = std::move(*other);
      needed = last_resorts_of(set);
    }
  }
  last_resorts_ = std::move(needed);
}

void SetSearch::make_newest(const std::string& name, SearchResult& result, bool stands) {
  std::optional<Versions>& set = result.best.set;
  if (!set || !set->contains(name)) return;
  const Versions newest{{name, lookup(newest_, name)}};
  const auto settled_with = [&](std::string constraint) {
    Strings constraints = settled_;
    constraints.push_back(std::move(constraint));
    return constraints;
  };
  while (!stands && std::is_lt(order_of(name, *set, newest))) {
    // ">1.0" would leave out 1.0.post1.
    ResolverAnswer newer =
        sound_set(settled_with(fmt::format("{0}>={1},!={1}", name, public_version(set->at(name)))));
    if (!newer.set) break;
    set = std::move(newer.set);
  }
  if (priorities_.gives_reasons && priorities_.asked_for.contains(name) &&
      std::is_lt(order_of(name, *set, newest))) {
    result.steps_back.push_back(
        {name, newest.at(name),
         provider_.resolve(settled_with(held_at(name, public_version(newest.at(name)))), enforced())});
  }
  settled_.push_back(held_at(name, public_version(set->at(name))));
}

// A set that moves other packages than `set`, and no more, must keep one that `set` moves.
void SetSearch::move_fewer(const Strings& constraints, const Versions& set, std::set<std::string> given_up,
                           std::map<Strings, Versions>& fewest) {
  const Strings moved = priorities_.moved_by(set);
  const auto least = [&] { return fewest.empty() ? moved.size() : fewest.begin()->first.size(); };
  if (moved.size() < least()) fewest.clear();
  if (moved.size() == least()) fewest.emplace(moved, set);
  for (const std::string& name : moved) {
    if (given_up.size() > least() || branches_ == branch_limit) return;
    if (given_up.contains(name)) continue;
    Strings keeping = constraints;
    keeping.push_back(held_at(name, priorities_.installed.at(name)));
    const std::optional<Versions> other = sound_set(keeping).set;
    if (other && !contains(priorities_.moved_by(*other), name)) {
      ++branches_;
      move_fewer(keeping, *other, given_up, fewest);
    }
    given_up.insert(name);
  }
}

SearchResult SetSearch::keep_installed(const SearchResult& so_far, const Versions& set) {
  std::set<std::string> given_up;
  for (const std::string& name : priorities_.moved_by(set)) {
    if (contains(priorities_.newest_first, name) || name == priorities_.kept_first) given_up.insert(name);
  }
  std::map<Strings, Versions> fewest;
  move_fewer(settled_, set, std::move(given_up), fewest);
  SearchResult best;
  const Strings settled_before = settled_;
  for (const auto& [moved, one] : fewest) {
    settled_ = settled_before;
    for (const auto& [name, version] : priorities_.installed) {
      if (!contains(moved, name)) settled_.push_back(held_at(name, version));
    }
    SearchResult result = so_far;
    result.best.set = one;
    for (const std::string& name : priorities_.newest_then) make_newest(name, result, false);
    if (!best.best.set || (result.best.set && priorities_.prefers(*result.best.set, *best.best.set)))
      best = std::move(result);
  }
  return best;
}

SearchResult SetSearch::run(const std::optional<Versions>& rival) {
  SearchResult result{.best = first_set(rival)};
  for (const Severity level : {Severity::unread, Severity::mild, Severity::last_resort}) {
    if (result.best.set || rival || level > tolerated_) break;
    level_ = level;
    if (std::ranges::count(faults_, level, &ReleaseFault::severity) > 0) result.best = first_set({});
  }
  if (!result.best.set) return result;
  const bool resolver_stands = faults_.empty() && priorities_.installed.empty();
  if (level_ == Severity::last_resort) narrow_last_resorts(*result.best.set);
  if (!resolver_stands || priorities_.gives_reasons) newest_ = provider_.newest();
  for (const std::string& name : priorities_.newest_first) make_newest(name, result, resolver_stands);
  if (result.best.set) result = keep_installed(result, *result.best.set);
  for (const ReleaseFault& fault : faults_) {
    if (result.best.set && fault.severity != Severity::unread && fault.holds_for(*result.best.set))
      result.severity = std::max(result.severity, fault.severity);
  }
  return result;
}

}  // namespace matrix
