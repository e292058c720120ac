#include "analysis/search/solution.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "diagnose/wording.hpp"
#include "fixes/torch_needs.hpp"
#include "services/tools/uv_errors.hpp"

namespace matrix {
namespace {

class SolutionWriter {
 public:
  SolutionWriter(const FinishedSearch& search, const Versions& versions, Packages packages)
      : search_(search),
        set_(versions),
        solution_{.versions = versions, .packages = std::move(packages), .indexes = request_.indexes} {
    for (const Package& package : solution_.packages) files_[package.name] = &package;
  }

  Solution write() {
    const Judgement& judgement = search_.judge.judgement_of(set_);
    solution_.cells = judgement.cells;
    solution_.cuda = judgement.cuda;
    solution_.warnings = judgement.warnings;
    solution_.severity = search_.result.severity;
    add_sources();
    add_changes();
    add_pins();
    add_doubts();
    for (const StepBack& step : search_.result.steps_back)
      solution_.held_back.push_back({step.package, set_.at(step.package), step.newest, reason_for(step)});
    return std::move(solution_);
  }

 private:
  void add_sources() {
    for (const Package& package : solution_.packages) {
      if (!is_source(package)) continue;
      const SourcePackage& source = solution_.sources.emplace_back(search_.resolver.source(package));
      const std::string label = package.name + ' ' + package.version;
      if (!lookup(request_.no_binary, package.name, lookup(request_.no_binary, ":all:")).empty())
        solution_.no_binary.push_back(package.name);
      if (!source.lists_requirements) {
        solution_.doubts.push_back(
            fmt::format("What {} requires cannot be read without running its source package{}, so that was "
                        "left out; --verify runs it.",
                        label, source.unreadable.empty() ? "" : " (" + source.unreadable + ")"));
      } else if (source.may_extend_torch() && std::ranges::none_of(solution_.cells, [&](const Cell& cell) {
                   return cell.extension == pin_of(package) && cell.state == State::unknown;
                 })) {
        solution_.doubts.push_back(label +
                                   " may be built against torch when it is installed, and only that build "
                                   "can show that it works; --verify tries it.");
      }
      if (source.compiles && !source.may_extend_torch())
        solution_.warnings.push_back(label +
                                     " has no wheel for this machine, and building it takes a compiler.");
    }
  }

  /// The newest rejection that passes `test`. One beside the set's own torch comes first.
  const Rejection* rejection_with(const std::function<bool(const std::string&)>& test) const {
    const Rejection* found = nullptr;
    for (const Rejection& one : search_.judge.reasons()) {
      if (std::ranges::none_of(one.packages, test) || is_about(one, set_)) continue;
      if (one.packages.front() == "torch==" + solution_.torch()) return &one;
      if (found == nullptr) found = &one;
    }
    return found;
  }

  std::string reason_for(const StepBack& step) const {
    if (step.newer.set) {
      Strings older;
      for (const auto& [name, version] : *step.newer.set) {
        if (version_less(version, lookup(set_, name, version)))
          older.push_back(fmt::format("{} {}", name, version));
      }
      return fmt::format("uv prefers this set, which is sound. {} {} {}; name that version to get it.",
                         step.package, lookup(*step.newer.set, step.package),
                         older.empty() ? "resolves too" : "needs the older " + listed(older, 3));
    }
    const std::string newest = step.package + "==" + step.newest;
    const Rejection* known = rejection_with([&](const std::string& pin) { return pin == newest; });
    // uv cannot tell what a package declares from what it was told that the package should have.
    if (known == nullptr) {
      known = rejection_with([&](const std::string& pin) {
        const std::string name = required_name(pin);
        const bool is_newer = version_less(lookup(set_, name), Requirement::lenient(pin).specifier.pinned());
        return name != step.package && contains(step.newer.refusal.packages, name) &&
               (name != "torch" || is_newer);
      });
    }
    return known == nullptr ? premises_of(step.newer.refusal.explanation, newest) : known->text();
  }

  /// A requirement of a changed package that rules out the version `had`, as a sentence; empty if there is
  /// none.
  std::string declared_against(const std::string& name, const std::string& had, const Strings& changed) {
    for (const std::string& other : changed) {
      if (!files_.contains(other)) continue;
      for (const Requirement& one : search_.resolver.metadata(*files_.at(other)).requirements) {
        if (one.name != name || !one.specifier.admits(set_.at(name)) ||
            (!had.empty() && one.specifier.admits(had)))
          continue;
        if (!had.empty() || !contains(one.text, "extra =="))
          return fmt::format("{} {} requires {}{}", other, set_.at(other), name, one.specifier.text());
      }
    }
    return {};
  }

  /// A requirement of the old release `had` that rules out a package of the new set, as a sentence; empty if
  /// there is none.
  std::string declared_by_old(const std::string& name, const std::string& had) {
    const std::optional<Package> old =
        request_.gives_reasons
            ? search_.client.newest(name + "===" + had, request_.indexes, {"--only-binary=:all:"})
            : std::nullopt;
    if (!old) return {};
    for (const Requirement& one : search_.resolver.metadata(*old).requirements) {
      if (!contains(one.text, ";") && set_.contains(one.name) && !one.specifier.admits(set_.at(one.name)))
        return fmt::format("{} {} requires {}{}", name, had, one.name, one.specifier.text());
    }
    return {};
  }

  std::string why_changed(const std::string& name, const std::string& had, const Strings& changed) {
    if (priorities_.asked_for.contains(name)) return "It was asked for";
    // What moves with torch requires the new torch, which is a result of the change and not its reason.
    if (name == "torch" && request_.start) {
      for (const Rejection& one : search_.judge.reasons()) {
        if (one.packages.size() > 1 && is_about(one, request_.start->versions)) return one.text();
      }
    }
    if (std::string declared = declared_against(name, had, changed); !declared.empty()) return declared;
    if (had.empty()) return "Another package of the set requires it";
    for (const std::string& limit : needs_of_torch(solution_.torch()).to_run) {
      if (required_name(limit) == name && !Requirement::lenient(limit).specifier.admits(had))
        return fmt::format("torch {} needs {}, which it does not declare", solution_.torch(), limit);
    }
    const auto had_pin = [&](const std::string& pin) { return pin == name + "==" + had; };
    if (const Rejection* known = rejection_with(had_pin)) return known->text();
    if (std::string declared = declared_by_old(name, had); !declared.empty()) return declared;
    return fmt::format("{} {} does not resolve beside the other changes", name, had);
  }

  void add_changes() {
    if (!request_.start) return;
    const Versions& before = request_.start->versions;
    Strings changed = priorities_.moved_by(set_);
    for (const auto& [name, version] : set_) {
      if (!before.contains(name) && files_.contains(name)) changed.push_back(name);
    }
    std::ranges::stable_partition(
        changed, [&](const std::string& name) { return name == "torch" || request_.named(name) != nullptr; });
    for (const std::string& name : changed) {
      const std::string had = lookup(before, name);
      solution_.changes.push_back({name, had, set_.at(name), why_changed(name, had, changed)});
    }
    for (const std::string& name : contains(changed, "torch") ? request_.start->of_torch : Strings()) {
      if (!set_.contains(name))
        solution_.changes.push_back({name, before.at(name), "", "Only the old torch required it"});
    }
  }

  /// The names of the dependencies that an installer might choose otherwise.
  std::set<std::string> steered() {
    std::set<std::string> names;
    for (const Cell& cell : solution_.cells) {
      const auto file = files_.find(required_name(cell.extension));
      if (file != files_.end() && !is_pure(*file->second)) names.insert(file->first);
    }
    for (const ReleaseFault& fault : search_.faults)
      names.insert({fault.package, required_name(fault.requirement)});
    for (const Strings& limits : {request_.constraints, needs_of_torch(solution_.torch()).to_run}) {
      for (const std::string& limit : limits) names.insert(required_name(limit));
    }
    for (const Package& package : solution_.packages) {
      // The installer does not know that an installed torch has to stay.
      if ((is_prerelease(package.version) && (request_.indexes.prereleases || request_.wants_nightlies())) ||
          (is_source(package) && search_.resolver.source(package).may_extend_torch()) ||
          (request_.installed_torch && !priorities_.installed.contains(package.name) &&
           search_.resolver.metadata(package).needs("torch", {})))
        names.insert(package.name);
    }
    if (!request_.start) return names;
    std::erase_if(names, [&](const std::string& name) { return request_.start->versions.contains(name); });
    const bool torch_moves =
        lookup(request_.start->versions, "torch") != solution_.torch() && files_.contains("torch");
    for (const PackageChange& change : solution_.changes) {
      const bool goes_with_torch =
          torch_moves && std::ranges::any_of(search_.resolver.metadata(*files_.at("torch")).requirements,
                                             [&](const Requirement& one) {
                                               return one.name == change.package &&
                                                      one.specifier.pinned() == change.to;
                                             });
      if (!change.from.empty() && !goes_with_torch) names.insert(change.package);
    }
    return names;
  }

  /// Whether one of the indexes has another file for this very version, which an installer might take
  /// instead.
  bool has_namesake(const Package& wheel) {
    const Indexes& indexes = request_.indexes;
    if (wheel.direct || is_pure(wheel) || is_source(wheel) || !local_version(wheel.version).empty() ||
        (indexes.urls.empty() && indexes.find_links.empty()) ||
        std::ranges::count(solution_.cells, pin_of(wheel), &Cell::extension) == 0)
      return false;
    std::vector<Indexes> places;
    places.reserve(indexes.urls.size() + 1);
    for (const std::string& url : indexes.urls) places.push_back({.urls = {url}, .exclusive = true});
    if (!indexes.no_index) places.push_back({.default_url = indexes.default_url});
    return std::ranges::any_of(places, [&](const Indexes& place) {
      const std::optional<Package> other =
          search_.client.newest(wheel.name + "===" + wheel.version, place, {"--only-binary=:all:"});
      return other && other->url.anonymous() != wheel.url.anonymous() &&
             (other->sha256.empty() || other->sha256 != wheel.sha256);
    });
  }

  void add_pin(const Requirement& wanted) {
    const auto file = files_.find(wanted.name);
    if (file == files_.end() || !pinned_.insert(wanted.name).second) return;
    const Package& package = *file->second;
    std::string pin = pinned_to(wanted, package.version);
    const auto is_variant = [&](const ReleaseFault& fault) {
      return fault.package == package.name && fault.version.starts_with(package.version + '+');
    };
    if (wanted.url.empty() && (package.direct || has_namesake(package))) {
      pin = fmt::format("{} @ {}", pin.substr(0, pin.find('=')), package.url.anonymous());
      if (!package.sha256.empty()) pin += "#sha256=" + package.sha256;
    } else if (wanted.url.empty() && std::ranges::any_of(search_.faults, is_variant)) {
      pin = replace_all(pin, "==", "===");  // "==1.0" would take 1.0+cpu.
    }
    solution_.install.push_back(std::move(pin));
  }

  void add_pins() {
    add_pin(request_.torch());
    for (const Requirement& named : request_.packages) add_pin(named);
    for (const std::string& name : steered()) add_pin(Requirement::lenient(name));
  }

  void add_doubts() {
    for (const Rejection& one : search_.judge.reasons()) {
      if (one.cause.id == CauseId::missing_module && is_about(one, set_))
        solution_.warnings.push_back(fmt::format("The line adds what {} does not declare. Without that: {}",
                                                 replace_all(one.packages.back(), "==", " "),
                                                 one.cause.summary));
    }
    for (const ReleaseFault& fault : search_.faults) {
      if (fault.severity != Severity::last_resort || !fault.holds_for(set_)) continue;
      for (const Rejection& one : search_.judge.reasons()) {
        if (is_about(one, set_) && one.packages.back() == fault.package + "==" + set_.at(fault.package))
          append_once(solution_.last_resorts, fmt::format("{} {} is a last resort: {}", fault.package,
                                                          set_.at(fault.package), one.cause.summary));
      }
    }
    for (const Cell& cell : solution_.cells) {
      const auto absent = std::ranges::find(cell.warnings, CauseId::missing_module, &Cause::id);
      if (absent != cell.warnings.end()) {
        // A package that no index has may bring the module.
        const bool is_whole =
            request_.provided.empty() && (!request_.start || request_.start->left_out.empty());
        const bool is_wanted = request_.start || request_.named(required_name(cell.extension)) != nullptr;
        append_once(is_whole && is_wanted ? solution_.doubts : solution_.warnings,
                    fmt::format("{} may not import: {} Name the package that has it too.", cell.extension,
                                absent->summary));
      }
      const Compatibility fit = cell.compatibility();
      if (fit != Compatibility::doubtful && fit != Compatibility::needs_host_library) continue;
      const auto doubt = std::ranges::find_if(
          cell.warnings, [](const Cause& one) { return traits_of(one.id).doubtful_as_warning; });
      const std::string& why = cell.cause                     ? cell.cause->summary
                               : doubt != cell.warnings.end() ? doubt->summary
                                                              : cell.detail;
      const bool is_named = request_.named(required_name(cell.extension)) != nullptr;
      (cell.state == State::unknown || is_named ? solution_.doubts : solution_.warnings)
          .push_back(cell.extension + ": " + why);
    }
  }

  const FinishedSearch& search_;
  const Request& request_ = search_.request;
  const Priorities priorities_ = request_.priorities();
  const Versions& set_;
  Solution solution_;
  std::map<std::string, const Package*> files_;
  std::set<std::string> pinned_;
};

}  // namespace

bool is_about(const Rejection& rejection, const Versions& set) {
  return std::ranges::all_of(rejection.packages, [&](const std::string& pin) {
    return pin == required_name(pin) + "==" + lookup(set, required_name(pin));
  });
}

Solution solution_of(const FinishedSearch& search, const Versions& versions, Packages packages) {
  return SolutionWriter(search, versions, std::move(packages)).write();
}

}  // namespace matrix
