#include "analysis/search/set_judge.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "diagnose/wording.hpp"
#include "gpu/drivers.hpp"

namespace matrix {
namespace {

/// An index that fails this often is not worth asking for one older release after another.
constexpr std::size_t unread_limit = 5;

bool is_ruled_out(const FaultList& found) {
  return std::ranges::any_of(found.faults, [&](const ReleaseFault& fault) {
    return fault.severity == Severity::fails && fault.holds_for(found.set());
  });
}

}  // namespace

void SetJudge::add_faults(const Packages& set, CheckedSet& checked, FaultList& found) {
  const std::vector<Cell>& cells = checked.result.run.cells;
  std::set<std::pair<std::string, std::string>> blamed;
  for (std::size_t place = 0; place < cells.size(); ++place) {
    const Cell& cell = cells[place];
    if (cell.compatibility() == Compatibility::not_judged) {
      append_once(unread_, fmt::format("{} could not be read: {}", replace_all(cell.extension, "==", " "),
                                       cell.detail));
      if (unread_.size() > unread_limit) throw InfrastructureError(cell.state, cell.detail);
      found.add(Blame{required_name(cell.extension),
                      "",
                      Severity::fails,
                      {CauseId::unknown, "It could not be read: " + cell.detail}});
      continue;
    }
    const std::optional<Blame> blame =
        blame_of(cell, checked.result.evidence[place], request_, checked.plan.set_wheels);
    if (!blame || !blamed.emplace(blame->package, blame->provider + blame->undeclared).second) continue;
    const bool is_about_torch =
        blame->provider == "torch" || (blame->package == "torch" && blame->provider.empty());
    found.add(*blame, is_about_torch ? checker_.also_failing(checked, place, *blame)
                                     : std::vector<std::pair<std::string, Cause>>());
    if (blame->cause.between && !is_about_torch)
      rules_.skip_by_name(set, *blame, checked.result.evidence[place], found);
    const Package* wheel = find_package(set, blame->package);
    if (wheel == nullptr || blame->provider != "torch") continue;
    rules_.presume(*wheel, blame->direction, found);
    const ImportEvidence imports = checked.result.evidence[place].imports.value_or(ImportEvidence());
    for (const ExtraBound& bound : imports.bounds) {
      if (required_name(bound.requirement) == "torch" && required_name(cell.extension) == wheel->name)
        rules_.skip_by_extra(*wheel, bound.extra, found);
    }
  }
}

void SetJudge::judge_torch(const Packages& set, FaultList& found) {
  const std::string version = found.set().at("torch");
  if (!checked_torches_.insert(version).second) return;
  CheckedSet checked = checker_.check_torch(set);
  const Cell cell = checked.result.run.cells.front();
  if (request_.any_gpu || cell.compatibility() != Compatibility::needs_other_gpu || !cell.cause)
    return add_faults(set, checked, found);
  // No torch helps where the driver does not run the GPU.
  if (!gpus_without_driver(services_.machine().stated).empty())
    return found.add({"torch", version, "", "torch<0"}, *cell.cause);
  if (torch_without_gpu_.empty()) torch_without_gpu_ = version;
  add_faults(set, checked, found);
  // An index that has torch without GPU code for a platform has never had another there.
  if (const Package* torch = find_package(set, "torch");
      torch != nullptr && is_large(*torch) && cell.cause->id == CauseId::cpu_only)
    found.add(ReleaseFault{"torch", version, "", "torch>=" + public_version(version)});
}

void SetJudge::announce(const Versions& set) {
  Strings changed;
  for (const auto& [name, version] : set) {
    if (last_checked_.empty() ? name == "torch" || request_.named(name) != nullptr
                              : lookup(last_checked_, name, version) != version)
      changed.push_back(fmt::format("{} {}", name, version));
  }
  std::ranges::stable_partition(changed, [&](const std::string& one) {
    return one.starts_with("torch ") || request_.named(required_name(one)) != nullptr;
  });
  last_checked_ = set;
  services_.listener(Event::note(fmt::format("checking a set of {}{}", counted(set.size(), "package"),
                                             changed.empty() ? "" : " with " + listed(changed, 3))));
}

ReleaseFaults SetJudge::judge(const Packages& set, const Versions& versions) {
  FaultList found(request_, versions);
  try {
    rules_.before_check(set, doubted_, found);
    if (!is_ruled_out(found)) judge_torch(set, found);
    if (!is_ruled_out(found)) {
      // What cannot be unpacked is left to the installer, and the answer says that it was not read.
      Packages readable = set;
      std::erase_if(readable, [&](const Package& one) {
        return is_source(one) && !resolver_.source(one).unreadable.empty();
      });
      announce(versions);
      CheckedSet checked = checker_.check(readable);
      Judgement judgement{checked.result.run.cells, checked.result.evidence.front().torch.cuda,
                          checked.result.run.info.warnings};
      add_faults(set, checked, found);
      rules_.after_check(set, judgement.cells, found);
      if (!is_ruled_out(found)) judgements_[versions] = std::move(judgement);
    }
  } catch (const BadBinary& error) {
    throw InfrastructureError(State::error, error.what());
  }
  for (const ReleaseFault& fault : found.faults) doubted_.insert(fault.package);
  for (Rejection& reason : found.reasons) {
    const auto is_same = [&](const Rejection& known) {
      return known.packages == reason.packages && known.cause.id == reason.cause.id;
    };
    if (std::ranges::none_of(reasons_, is_same)) reasons_.push_back(std::move(reason));
  }
  return std::move(found.faults);
}

}  // namespace matrix
