#include "commands/find/no_set.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "diagnose/wording.hpp"

namespace matrix {
namespace {

constexpr std::uint64_t explanation_requests = 60;
constexpr std::uint64_t explanation_bytes = 300'000'000;
/// Of a longer request, only the packages that uv or a verdict has named are tried as the cause.
constexpr std::size_t short_request = 8;

/// One thing that was asked for, and could be given up.
struct Criterion {
  std::string text;
  std::string name;  ///< The package; empty for the GPUs and the driver.
};

Request without(Request request, const Criterion& criterion) {
  std::erase_if(request.packages, [&](const Requirement& one) { return one.name == criterion.name; });
  request.any_gpu = request.any_gpu || criterion.name.empty();
  return request;
}

/// Whether the range has an upper end, as a pin has.
bool is_capped(const std::string& range) {
  return std::ranges::any_of(split(range, ','), [](const std::string& clause) {
    return starts_with_any(clause, {"==", "<", "~="});
  });
}

class NoSetExplainer {
 public:
  NoSetExplainer(const CheckServices& services, IndexClient& client, const Request& request,
                 const Resolution& resolution, const Installer& installer, Found& found)
      : services_(services),
        client_(client),
        request_(request),
        resolution_(resolution),
        installer_(installer),
        found_(found) {
    for (const Rejection& one : resolution.rejected) paid_.insert(one.packages.begin(), one.packages.end());
  }

  void explain() {
    if (explain_absent()) return;
    const std::vector<Criterion> needed = fewest_in_conflict();
    for (const Criterion& criterion : needed) found_.conflict.push_back(criterion.text);
    found_.summary = needed.size() > 1
                         ? fmt::format("{} conflict: no set on Python {} has {}.", listed(found_.conflict),
                                       found_.python, needed.size() == 2 ? "both" : "them all")
                         : fmt::format("No set on Python {} works with {}.", found_.python,
                                       !needed.empty()  ? found_.conflict.front()
                                       : request_.start ? "all the packages that you have"
                                                        : "any torch");
    if (resolution_.is_declared_conflict) found_.summary += ' ' + resolution_.refusal.explanation;
    if (!found_.complete)
      found_.summary =
          "Not all could be read, so there may be a set after all. Of what was read: " + found_.summary;
    if (!offer_override() && !resolution_.is_declared_conflict) offer_nearest(needed);
  }

 private:
  /// Says so if no index has a named package at all.
  bool explain_absent() {
    std::vector<Requirement> all = request_.packages;
    if (request_.named("torch") == nullptr) all.push_back(request_.torch());
    for (const Requirement& one : resolution_.is_declared_conflict ? all : decltype(all)()) {
      if (!contains(resolution_.refusal.packages, one.name)) continue;
      try {
        Budget budget;
        SetResolver(services_, client_, request_, budget).newest(Strings{one.text});
      } catch (const NotPublished& missing) {
        found_.conflict = {one.text};
        found_.summary = fmt::format("No index has {} for Python {} on this machine. {}", one.text,
                                     found_.python, missing.explanation());
        return true;
      }
    }
    return false;
  }

  /// The criteria, most important first. The GPU leads, since no command can change the machine.
  std::vector<Criterion> criteria() const {
    std::vector<Criterion> all;
    const MachineSpec& machine = services_.machine().stated;
    if (const std::string gpu = MachineSpec{.gpus = machine.gpus, .driver = machine.driver}.text();
        !gpu.empty() && !resolution_.is_declared_conflict)
      all.push_back({gpu, ""});
    for (const Requirement& one : request_.packages) {
      const bool is_suspect =
          (request_.packages.size() <= short_request && !resolution_.is_declared_conflict) ||
          contains(resolution_.refusal.packages, one.name);
      if (is_suspect && one.name != "torch") all.push_back({one.text, one.name});
    }
    if (request_.torch().text != "torch" &&
        (!resolution_.is_declared_conflict || contains(resolution_.refusal.packages, "torch")))
      all.push_back({request_.torch().text, "torch"});
    return all;
  }

  /// uv's set for the request, which nothing has judged.
  std::optional<Packages> resolved(const Request& request) {
    try {
      Budget budget;
      return SetResolver(services_, client_, request, budget).resolve({}, {});
    } catch (const NotPublished&) {
      return std::nullopt;
    }
  }

  /// Throws OverBudget.
  std::optional<Solution> search(Request request) {
    request.gives_reasons = false;
    Budget budget{explanation_requests, explanation_bytes, !request_.fixes_torch(), paid_};
    return search_indexes(services_, client_, request, budget).solution;
  }

  bool may_have_set(const Request& request) {
    try {
      return resolution_.is_declared_conflict ? resolved(request).has_value() : search(request).has_value();
    } catch (const OverBudget&) {
      return true;
    }
  }

  std::vector<Criterion> fewest_in_conflict() {
    std::vector<Criterion> suspects = criteria();
    // uv's proof names only what it needs, so there is little to take away.
    if (resolution_.is_declared_conflict && suspects.size() <= 2) return suspects;
    Request core = request_;
    // torch is no part of a conflict that two other packages have beside any torch.
    const auto is_between_others = [](const Rejection& one) {
      return one.cause.between && one.cause.between->provider != "torch";
    };
    if (const Request any_torch = without(core, {"", "torch"});
        !suspects.empty() && suspects.back().name == "torch" && !resolution_.rejected.empty() &&
        std::ranges::all_of(resolution_.rejected, is_between_others) && !may_have_set(any_torch)) {
      core = any_torch;
      suspects.pop_back();
    }
    std::vector<Criterion> needed;
    for (const Criterion& criterion : suspects) {
      Request fewer = without(core, criterion);
      if (may_have_set(fewer)) {
        needed.push_back(criterion);
      } else {
        core = std::move(fewer);
      }
    }
    return needed;
  }

  void offer_nearest(const std::vector<Criterion>& needed) {
    // Another version of a package is nearer than none.
    for (const bool only_range : {true, false}) {
      for (const Criterion& criterion : needed | std::views::reverse) {
        const Requirement* named = request_.named(criterion.name);
        if (only_range ? named == nullptr || named->specifier.text().empty() : criterion.name == "torch")
          continue;
        Request fewer = only_range && criterion.name != "torch" ? request_ : without(request_, criterion);
        for (Requirement& one : fewer.packages) {
          if (one.name == criterion.name) one = Requirement::lenient(one.name);
        }
        try {
          const std::optional<Solution> near = search(fewer);
          if (!near) continue;
          found_.nearest = {criterion.text, near->install,
                            installer_.command_for_all(installs_of(*near, services_.machine().stated))};
          return;
        } catch (const OverBudget&) {
          continue;
        }
      }
    }
  }

  /// The request with the pins on torch of its pure packages ignored. A binary is built for the torch that it
  /// pins, but Python code often runs on others. `pins` gains those pins, in words.
  Request with_overrides(Strings& pins) {
    Request request = request_;
    const std::optional<Packages> plain = resolved(without(request_, {"", "torch"}));
    Budget budget;
    SetResolver resolver(services_, client_, request_, budget);
    const Platform platform = services_.machine().with_python(found_.python);
    for (Requirement& named : request.packages) {
      const Package* release = plain ? find_package(*plain, named.name) : nullptr;
      if (release == nullptr || !is_pure(*release) ||
          !is_capped(resolver.metadata(*release).declared_torch(platform)))
        continue;
      for (const Requirement& one : resolver.metadata(*release).requirements) {
        const Package* needed = plain ? find_package(*plain, one.name) : nullptr;
        if (needed == nullptr || !is_capped(one.specifier.text()) || one.marker.holds(platform) == false ||
            (one.name != "torch" &&
             (is_pure(*needed) || !is_capped(resolver.metadata(*needed).declared_torch(platform)))))
          continue;
        request.overridden[named.name].push_back(one.name);
        pins.push_back(fmt::format("{}'s pin {}{}", named.name, one.name, one.specifier.text()));
      }
      named = Requirement::lenient(pinned_to(named, release->version));
    }
    return request;
  }

  bool offer_override() {
    if (!contains(resolution_.refusal.packages, "torch")) return false;
    Strings pins;
    const Request request = with_overrides(pins);
    Budget budget;
    std::optional<Solution> solution =
        pins.empty() ? std::nullopt : search_indexes(services_, client_, request, budget).solution;
    if (!solution) return false;
    // Neither installer has a flag that ignores one pin, so the package comes last, without its dependencies.
    Install last{.from = options_of(solution->indexes), .no_deps = true};
    Strings& first = solution->install;
    SetResolver resolver(services_, client_, request, budget);
    for (const auto& [name, dependencies] : request.overridden) {
      last.requirements.push_back(name + "==" + solution->versions.at(name));
      std::erase_if(first,
                    [&](const std::string& pin) { return request.overridden.contains(required_name(pin)); });
      for (const Requirement& one : resolver.metadata(*find_package(solution->packages, name)).requirements) {
        if (solution->versions.contains(one.name) &&
            std::ranges::count(first, one.name, required_name) == 0 && !request.overridden.contains(one.name))
          first.push_back(pinned_to(one, solution->versions.at(one.name)));
      }
    }
    std::vector<Install> installs = installs_of(*solution, services_.machine().stated);
    installs.push_back(last);
    append(first, last.requirements);
    found_.command = installer_.command_for_all(installs);
    found_.nearest = {listed(pins), first, found_.command};
    found_.summary += fmt::format(
        " As a last resort, a set links if {} {} overridden; nothing was run, and `pip check` will object.",
        listed(pins), pins.size() == 1 ? "is" : "are");
    append(found_.warnings, solution->last_resorts);
    for (const std::string& doubt : solution->doubts) {
      if (!request.overridden.contains(required_name(doubt))) found_.warnings.push_back(doubt);
    }
    return true;
  }

  const CheckServices& services_;
  IndexClient& client_;
  const Request& request_;
  const Resolution& resolution_;
  const Installer& installer_;
  Found& found_;
  std::set<std::string> paid_;  ///< The pins of the wheels that the search has read.
};

}  // namespace

void explain_no_set(const CheckServices& services, IndexClient& client, const Request& request,
                    const Resolution& resolution, const Installer& installer, Found& found) {
  NoSetExplainer(services, client, request, resolution, installer, found).explain();
}

}  // namespace matrix
