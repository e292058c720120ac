#include "diagnose/rules/rules.hpp"

namespace matrix::rules {
namespace {

using FaultKind = ImportFault::Kind;
using Reach = ImportFault::Reach;

std::string user_of(const ImportFault& fault) { return trim(fault.user + ' ' + fault.user_version); }
std::string provider_of(const ImportFault& fault) {
  return trim(fault.provider + ' ' + fault.provider_version);
}
std::string place_of(const ImportFault& fault) {
  return fault.chain.empty() ? '`' + fault.statement + '`' : fault.chain.back();
}

/// What is wrong at the fault's place, such as "a.py:3 uses torch.b, which torch 2.1.0 does not have".
std::string fault_text(const ImportFault& fault) {
  const std::string place = place_of(fault);
  switch (fault.kind) {
    case FaultKind::version_guard:
      return fmt::format("{} refuses {}", place, provider_of(fault));
    case FaultKind::absent_package:
      return fmt::format("{} imports {}, which no package of the set has", place, fault.name);
    case FaultKind::raises:
      return fmt::format("{} raises {}", place, fault.name.empty() ? "an exception" : fault.name);
    default:
      return fmt::format("{} {} {}, which {} does not have", place,
                         fault.kind == FaultKind::missing_module ? "imports" : "uses", fault.name,
                         provider_of(fault));
  }
}

std::string releases_text(const ImportFault& fault) {
  return fault.releases.empty() ? ""
                                : fmt::format("; torch {} {} it", fault.releases,
                                              contains_any(fault.releases, {" to ", ","}) ? "have" : "has");
}

std::vector<const ImportFault*> faults_where(const Situation& situation,
                                             const std::function<bool(const ImportFault&)>& test) {
  std::vector<const ImportFault*> found;
  if (!situation.evidence.imports) return found;
  for (const ImportFault& fault : situation.evidence.imports->faults) {
    if (test(fault)) found.push_back(&fault);
  }
  return found;
}

Finding failure(const Situation& situation, CauseId id, const std::function<bool(FaultKind)>& is_wanted) {
  const auto faults = faults_where(
      situation, [&](const ImportFault& one) { return one.reach == Reach::certain && is_wanted(one.kind); });
  if (faults.empty()) return {};
  const ImportFault& fault = *faults.front();
  const bool in_dependency = !fault.user.empty() && fault.user != normal_name(situation.evidence.package) &&
                             fault.user != situation.evidence.package;
  const std::string opening =
      fault.statement.empty() || fault.chain.empty() ? "It fails" : '`' + fault.statement + "` fails";
  Cause cause{.id = id,
              .summary = fmt::format("{}{}: {}{}.", opening,
                                     in_dependency ? " in its dependency " + user_of(fault) : "",
                                     fault_text(fault), releases_text(fault))};
  if (fault.chain.size() > 1) cause.evidence.push_back("It is reached through " + join(fault.chain, " -> "));
  for (const ImportFault* other : std::span(faults).subspan(1))
    cause.evidence.push_back(fault_text(*other) + releases_text(*other));
  if (fault.kind == FaultKind::absent_package) {
    cause.fix = "Add the package that has it.";
    return cause;
  }
  const std::string wanted =
      fault.kind == FaultKind::version_guard ? fmt::format("a {} that it accepts", fault.provider)
      : fault.releases.empty()               ? fmt::format("a {} that has {}", fault.provider, fault.name)
                                             : "torch " + fault.releases;
  const bool has_releases = !fault.user_version.empty() && !situation.evidence.build;
  cause.fix = has_releases ? fmt::format("Install {}, or a release of {} that fits {}.", wanted, fault.user,
                                         provider_of(fault))
                           : fmt::format("Change that code, or install {}.", wanted);
  cause.between = {fault.user.empty() ? normal_name(situation.evidence.package) : fault.user, fault.provider};
  return cause;
}

}  // namespace

Finding python_api(const Situation& situation) {
  // A name that a binary defines is missing too if the binary did not load.
  if (!situation.load_failures.empty()) return {};
  return failure(situation, CauseId::python_api, [](FaultKind kind) {
    return kind == FaultKind::missing_module || kind == FaultKind::missing_name;
  });
}

Finding refused_version(const Situation& situation) {
  return failure(situation, CauseId::version_guard,
                 [](FaultKind kind) { return kind == FaultKind::version_guard; });
}

Finding absent_package(const Situation& situation) {
  return failure(situation, CauseId::missing_module,
                 [](FaultKind kind) { return kind == FaultKind::absent_package; });
}

std::vector<Cause> warn_of_imports(const Situation& situation) {
  std::vector<Cause> warnings;
  for (const CauseId id : {CauseId::python_api, CauseId::version_guard, CauseId::missing_module}) {
    const auto faults = faults_where(situation, [&](const ImportFault& one) {
      const CauseId own = one.kind == FaultKind::version_guard    ? CauseId::version_guard
                          : one.kind == FaultKind::absent_package ? CauseId::missing_module
                                                                  : CauseId::python_api;
      return one.reach != Reach::certain && own == id;
    });
    if (faults.empty()) continue;
    const ImportFault& first = *faults.front();
    Cause& warning =
        warnings.emplace_back(Cause{.id = id, .summary = fault_text(first) + releases_text(first) + '.'});
    if (id != CauseId::missing_module)
      warning.summary += first.reach == Reach::in_function ? " That line is in a function."
                                                           : " The import may not reach that line.";
    if (id == CauseId::python_api && first.reach == Reach::possible && !first.releases.empty())
      warning.between = {first.user.empty() ? normal_name(situation.evidence.package) : first.user,
                         first.provider};
    Strings others;
    for (const ImportFault* fault : std::span(faults).subspan(1)) {
      others.push_back(
          fmt::format("{}{}", place_of(*fault), fault->name.empty() ? "" : " (" + fault->name + ')'));
      warning.evidence.push_back(fault_text(*fault) + releases_text(*fault));
    }
    if (!others.empty()) warning.summary += fmt::format(" Likewise {}.", listed(others));
    if (first.chain.size() > 1)
      warning.evidence.insert(warning.evidence.begin(), "It is reached through " + join(first.chain, " -> "));
    if (id == CauseId::missing_module)
      warning.fix = "Add the package that has it, unless it is installed in another way.";
  }
  return warnings;
}

std::vector<Cause> warn_of_extra_bounds(const Situation& situation) {
  std::vector<Cause> warnings;
  if (!situation.evidence.imports) return warnings;
  for (const ExtraBound& bound : situation.evidence.imports->bounds) {
    const std::string name = required_name(bound.requirement);
    warnings.push_back(
        {.id = name == "torch" ? CauseId::torch_version : CauseId::pin_conflict,
         .summary = fmt::format(
             "It declares {} under its extra '{}', and the set has {} {}. Installers do not check that.",
             bound.requirement, bound.extra, name, bound.version),
         .fix = fmt::format("Install {}, or an older or newer release of {}.", bound.requirement,
                            situation.evidence.package),
         .between = {{normal_name(situation.evidence.package), name}}});
  }
  return warnings;
}

}  // namespace matrix::rules
