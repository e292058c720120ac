#include "analysis/search/set_checker.hpp"

#include <algorithm>

#include "analysis/check/whole_set.hpp"
#include "services/scan/source_package.hpp"

namespace matrix {
namespace {

/// A wheel of up to this size costs about as much to read as to ask about.
constexpr std::uint64_t free_wheel = 1'000'000;

}  // namespace

void SetChecker::pay_for(const Packages& set) {
  if (budget_.bytes == Budget::unlimited) return;
  const WheelReader& reader = services_.analyzer.wheels();
  Metadata of_torch;
  if (const Package* torch = find_package(set, "torch"); torch != nullptr && set.size() > 1)
    of_torch = reader.torch(*torch, services_.analyzer.torches()).metadata;
  for (const Package& wheel : set) {
    const bool is_torch = wheel.name == "torch";
    if (is_pure(wheel) || is_source(wheel) || (is_torch && is_recorded(wheel)) ||
        budget_.paid.contains(pin_of(wheel)))
      continue;
    if (is_torch && !budget_.reads_torches) {
      // A torch that the cache has a record of costs no reading.
      const auto is_same = [&](const PackageFacts& one) {
        return !wheel.sha256.empty() && one.identity.starts_with(wheel.sha256);
      };
      if (WheelRecords records(services_.tools.cache); std::ranges::none_of(records.torches(), is_same))
        throw OverBudget();
      continue;
    }
    const std::uint64_t size = wheel.size != 0 || wheel.url.is_local()
                                   ? wheel.size
                                   : FileVersion::at(services_.tools.network, wheel.url.text()).size;
    const bool under_torch = of_torch.needs(wheel.name, services_.machine().with_python(python_));
    if (is_torch || (size > free_wheel && reader.outline(wheel, under_torch).may_use_torch))
      budget_.spend_bytes(size);
    budget_.paid.insert(pin_of(wheel));
  }
}

CheckedSet SetChecker::check(Packages set, const CheckServices& services, bool is_whole) {
  pay_for(set);
  CheckedSet checked;
  if (const Package* torch = find_package(set, "torch"); torch != nullptr && !is_source(*torch)) {
    checked.plan.torches = {{.name = torch->version, .wheel = *torch, .owns_set = is_whole}};
  } else if (request_.installed_torch) {
    checked.plan.torches = {*request_.installed_torch};
  } else {
    throw InfrastructureError(State::unavailable, "the indexes have torch only as a source package");
  }
  add_set(services, {std::move(set)}, python_, checked.plan);
  checked.result = check_pairs(services, checked.plan);
  return checked;
}

CheckedSet SetChecker::check_torch(const Packages& set) {
  const Package* torch = find_package(set, "torch");
  const Listener quiet = [](const Event&) {};
  CheckedSet checked =
      check(torch == nullptr ? Packages() : Packages{*torch},
            {services_.tools, services_.resolver, services_.pythons, services_.analyzer, quiet}, false);
  if (torch != nullptr && is_verdict(checked.result.run.cells.front().state))
    torches_.emplace(torch->version, *torch);
  return checked;
}

CheckedSet SetChecker::check(const Packages& set) { return check(set, services_, true); }

std::vector<CheckInput> SetChecker::older_torches(const Package& torch, const std::string& declared) const {
  std::map<std::string, Package> known = torches_;
  // An index that serves one recorded wheel is the public one, or its mirror.
  for (const TorchSummary* summary : services_.analyzer.torches().summaries()) {
    const std::optional<Package> wheel =
        TorchDb::wheel_for(*summary, services_.machine().with_python(python_));
    if (wheel && summary->source.empty() && is_recorded(torch)) known.emplace(wheel->version, *wheel);
  }
  std::vector<CheckInput> inputs;
  const Specifier wanted = request_.torch().specifier;
  for (const auto& [version, wheel] : known) {
    if (version_less(version, torch.version) && wanted.admits(version) && allows_torch(declared, version))
      inputs.push_back({version, wheel});
  }
  std::ranges::sort(inputs, [](const CheckInput& one, const CheckInput& other) {
    return version_less(other.name, one.name);
  });
  return inputs;
}

std::vector<std::pair<std::string, Cause>> SetChecker::also_failing(CheckedSet& checked, std::size_t place,
                                                                    const Blame& blame) {
  std::vector<std::pair<std::string, Cause>> failing;
  CheckPlan& plan = checked.plan;
  const CheckInput own = plan.torches.front();
  if (request_.fixes_torch() || !own.wheel) return failing;
  const std::vector<CheckInput> older =
      older_torches(*own.wheel, checked.result.evidence[place].declared_torch);
  const std::vector<CheckPlan::Pair> pairs = plan.pairs;
  const std::size_t row = pairs[place].extension;
  for (std::size_t batch = 2; failing.size() < older.size(); batch *= 2) {
    const std::size_t end = std::min(older.size(), failing.size() + batch);
    plan.torches.clear();
    plan.pairs.clear();
    plan.run = {};
    for (std::size_t next = failing.size(); next < end; ++next) {
      plan.pairs.push_back({row, plan.torches.size(), plan.torches.size()});
      plan.torches.push_back(older[next]);
      plan.run.cells.push_back(Cell::of(plan.extensions[row].name, older[next].name, python_));
    }
    const CheckResult result = check_pairs(services_, plan);
    for (std::size_t i = 0; i < result.evidence.size(); ++i) {
      const std::optional<Blame> there =
          blame_of(result.run.cells[i], result.evidence[i], request_, plan.set_wheels);
      // Another torch would bring other CUDA libraries, which are not in this set.
      if (!there || there->package != blame.package || there->provider != blame.provider ||
          there->severity < blame.severity || there->cause.id == CauseId::missing_library ||
          there->cause.id == CauseId::cuda_libraries)
        break;
      failing.emplace_back(plan.torches[i].name, there->cause);
    }
    if (failing.size() < end) break;
  }
  plan.torches = {own};
  plan.pairs = pairs;
  return failing;
}

}  // namespace matrix
