#include "analysis/search/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "analysis/search/starting_set.hpp"
#include "diagnose/wording.hpp"
#include "fixes/torch_needs.hpp"
#include "system/signals/signals.hpp"

namespace matrix {
namespace {

using Failures = std::vector<const FailedPackage*>;

std::string name_of(const FailedPackage* failure) { return normal_name(failure->evidence->package); }

class Planner {
 public:
  Planner(const CheckServices& services, const Interpreter& python, const BrokenSet& set,
          const Installer& installer)
      : services_(services), client_(services, python), set_(set), installer_(installer) {
    budget_.paid = set.read;
  }

  /// Takes out of `open` the failures that get an answer. Throws InfrastructureError and OverBudget.
  Plan plan(Failures& open, const Strings& also) {
    if (!start(open)) return {};
    Failures mendable = open;
    std::optional<Solution> solution = search(mendable, {});
    Failures hopeless = solution ? Failures() : open;
    // One package that nothing mends must not cost the others their fix.
    if (!solution && open.size() > 1) {
      std::erase_if(hopeless, [&](const FailedPackage* one) {
        return search({one}, others_than({one}, open)).has_value();
      });
      mendable = others_than(hopeless, open);
      if (!hopeless.empty() && !mendable.empty()) solution = search(mendable, hopeless);
    }
    Plan result = solution ? apply(*solution, mendable, also) : Plan();
    if (solution) open = others_than(mendable, open);
    if (!client_.unreachable().empty() || !unread_.empty()) return result;
    for (const FailedPackage* failure : open) {
      const bool alone = std::ranges::count(hopeless, failure) > 0;
      add_to_fix(
          *failure->cause,
          fmt::format("No release of {} works with torch {}{}{}", name_of(failure), torch_,
                      alone ? "" : " and the other packages",
                      failure->torch_stays
                          ? ""
                          : fmt::format(", or with any other on Python {} that suits the other packages",
                                        failure->python)));
    }
    open.clear();
    return result;
  }

  /// A sentence for each index that did not answer, and each release that could not be read.
  Strings gaps() const {
    Strings all = client_.unreachable();
    append(all, unread_);
    return all;
  }

  /// Pings the indexes, so that `gaps` names those that do not answer.
  void ping() { client_.reachable(first_.indexes, "torch", true); }

 private:
  static Failures others_than(const Failures& some, Failures all) {
    std::erase_if(all, [&](const FailedPackage* one) { return std::ranges::count(some, one) > 0; });
    return all;
  }

  bool start(Failures& open) {
    const std::optional<Indexes> indexes = client_.reachable(first_.indexes, name_of(open.front()));
    if (!indexes) return false;
    base_ = {.constraints = set_.constraints, .indexes = *indexes};
    start_from(set_.packages, client_, base_);
    // A package of the same name, but without this version, may be somebody else's.
    std::erase_if(open, [&](const FailedPackage* one) {
      return !client_.newest(name_of(one) + "==" + public_version(one->evidence->version), base_.indexes) &&
             client_.unreachable().empty();
    });
    return !open.empty();
  }

  std::optional<Solution> search(const Failures& failures, const Failures& ignored) {
    Request request = base_;
    StartingSet& start = request.start ? *request.start : request.start.emplace();
    start.versions.insert(set_.others.begin(), set_.others.end());
    for (const Failures& some : {failures, ignored}) {
      for (const FailedPackage* one : some) {
        std::erase_if(start.requirements,
                      [&](const std::string& text) { return required_name(text) == name_of(one); });
        std::erase(start.left_out, name_of(one));
      }
    }
    for (const FailedPackage* one : ignored) start.left_out.push_back(name_of(one));
    for (const FailedPackage* one : failures) {
      if (request.named(name_of(one)) == nullptr)
        request.packages.push_back(Requirement::lenient(name_of(one)));
      expect_of_fix(*one->cause, *one->evidence, request);
    }
    std::erase_if(start.requirements, [](const std::string& text) { return required_name(text) == "torch"; });
    request.installed_torch = first_.torch;
    request.installed_torch->name = torch_;
    if (std::optional<Solution> keeping = search(request); keeping || first_.torch_stays) return keeping;
    request.installed_torch.reset();
    request.constraints.push_back("torch!=" + torch_);
    return search(request);
  }

  std::optional<Solution> search(const Request& request) {
    Resolution resolution = search_indexes(services_, client_, request, budget_);
    for (const std::string& gap : resolution.unread) append_once(unread_, gap);
    if (!resolution.solution) return std::nullopt;
    const Solution& solution = *resolution.solution;
    // Only a build could show that a new source package is a fix.
    for (const SourcePackage& source : solution.sources) {
      if (source.may_extend_torch() && is_changed(solution, source.metadata.name)) throw OverBudget();
    }
    return std::move(resolution.solution);
  }

  static bool is_changed(const Solution& solution, const std::string& name) {
    return std::ranges::count(solution.changes, name, &PackageChange::package) > 0;
  }

  /// The limits that the new torch sets on installed packages which the new set does not ask for.
  Strings limits_of(const Solution& solution) const {
    Strings limits = needs_of_torch(solution.torch()).to_run;
    std::erase_if(limits, [&](const std::string& text) {
      const Requirement limit = Requirement::lenient(text);
      return solution.versions.contains(limit.name) || !set_.others.contains(limit.name) ||
             limit.specifier.admits(set_.others.at(limit.name));
    });
    return limits;
  }

  /// An install mends one environment, and the next sync undoes it. These words say how to mend the lock.
  std::string for_lock(const Install& change) const {
    if (set_.add_command.empty() || change.requirements.empty()) return {};
    Strings words = set_.add_command;
    append(words, change.requirements);
    return fmt::format(". For the lock, run `{}`. For an environment", shell_command(words));
  }

  Plan apply(const Solution& solution, const Failures& failures, const Strings& also) const {
    const bool keeps_torch = solution.torch() == torch_;
    Install change{.from = options_of(solution.indexes)};
    Install again{.from = change.from, .reinstall = true, .no_deps = true};
    for (const std::string& pin : solution.install) {
      const std::string name = required_name(pin);
      const auto failure = std::ranges::find(failures, name, name_of);
      const std::optional<PackagePair> pair =
          failure == failures.end() ? std::nullopt : (*failure)->cause->between;
      const bool is_cured = pair ? is_changed(solution, pair->user) || is_changed(solution, pair->provider)
                                 : failure != failures.end() && (*failure)->evidence->binaries.empty() &&
                                       !solution.changes.empty();
      if (!keeps_torch || is_changed(solution, name)) {
        change.requirements.push_back(pin);
      } else if (failure != failures.end() && !is_cured) {
        // The files at hand are not those that were published under this version.
        again.requirements.push_back(pin);
      }
    }
    for (const std::string& text : keeps_torch ? also : limits_of(solution)) {
      if (std::ranges::count(change.requirements, required_name(text), required_name) == 0)
        change.requirements.push_back(text);
    }
    Plan plan;
    for (const Install& install : {change, again}) {
      if (!install.requirements.empty()) plan.installs.push_back(install);
      append(plan.requirements, install.requirements);
    }
    for (const FailedPackage* failure : failures) {
      const std::string name = name_of(failure);
      std::string advice = fmt::format("Keep torch {}, and install the release{}", torch_,
                                       plan.requirements.size() > 1 ? "s that fit it" : " that fits it");
      if (!keeps_torch)
        advice = fmt::format("No set of these packages works with torch {}. Go to torch {}", torch_,
                             solution.torch());
      if (std::ranges::count(again.requirements, name, required_name) > 0)
        advice = "Install the published wheel of this version, which fits";
      apply_fix(*failure, advice + for_lock(change), plan.installs, installer_);
    }
    return plan;
  }

  const CheckServices& services_;
  IndexClient client_;
  const BrokenSet& set_;
  const Installer& installer_;
  const FailedPackage& first_ = set_.failures.front();
  const std::string torch_ = first_.evidence->torch.version;
  Budget budget_ = set_.budget;
  Request base_;
  Strings unread_;
};

Plan plan_for_pip(const CheckServices& services, const Interpreter& python, const BrokenSet& set,
                  const Strings& also, const Installer& installer) {
  Failures open;
  for (const FailedPackage& failure : set.failures) {
    if (is_matter_of_release(*failure.cause, *failure.evidence)) open.push_back(&failure);
  }
  Plan plan;
  if (!open.empty() && may_search(services, *open.front())) {
    Planner planner(services, python, set, installer);
    try {
      plan = planner.plan(open, also);
    } catch (const Interrupted&) {
      throw;
    } catch (const OverBudget&) {
      for (const FailedPackage* failure : std::exchange(open, {})) {
        const Strings words = set.path.empty()
                                  ? Strings{name_of(failure), "torch==" + failure->evidence->torch.version}
                                  : Strings{"--from", set.path};
        refer_to_find(*failure->cause, words, failure->python, services.machine().stated, {});
      }
    } catch (const std::exception& trouble) {
      // The verdict is finished, and nothing that goes wrong in the search for its fix may take it away.
      planner.ping();
      services.listener(Event::note(fmt::format("note: no other release of {} was looked for: {}",
                                                name_of(open.front()), trouble.what())));
    }
    for (const std::string& gap : planner.gaps())
      services.listener(Event::note("note: in the search for a fix, " + gap));
  }
  // Another torch for one package would undo the fix of another.
  if (plan.installs.empty() && open.size() == 1) {
    if (const std::optional<Fix> fix = fix_from_database(services, *open.front())) {
      plan = {fix->install.requirements, {fix->install}};
      apply_fix(*open.front(), fix->advice, plan.installs, installer);
    }
  }
  if (plan.installs.empty() && !also.empty()) plan = {also, {{also}}};
  return plan;
}

}  // namespace

Plan find_plan(const CheckServices& services, const Interpreter& python, BrokenSet set, const Strings& also,
               const Installer& installer, const std::function<void()>& show_verdict) {
  CondaPlan by_conda;
  std::vector<Cause*> causes;
  for (const FailedPackage& failure : set.failures) {
    if (is_matter_of_release(*failure.cause, *failure.evidence) && may_search(services, failure))
      causes.push_back(failure.cause);
  }
  show_without_fixes(causes, show_verdict);
  if (set.conda && !set.failures.empty())
    by_conda = mend_with_conda(services, *set.conda, set.failures, installer);
  Plan plan = plan_for_pip(services, python, set, also, installer);
  plan.requirements.insert(plan.requirements.begin(), by_conda.specs.begin(), by_conda.specs.end());
  Strings commands{by_conda.command, plan.installs.empty() ? "" : installer.command_for_all(plan.installs)};
  std::erase(commands, "");
  plan.command = join(commands, " && ");
  return plan;
}

}  // namespace matrix
