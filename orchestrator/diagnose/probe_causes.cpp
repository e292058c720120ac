#include "diagnose/probe_causes.hpp"

#include <algorithm>

#include "diagnose/diagnose.hpp"
#include "diagnose/rules/rules.hpp"

namespace matrix {
namespace {

/// The evidence as it would be had only the first probe and this one been run.
Evidence narrowed(Evidence evidence, const ProbeEvidence& probe) {
  const bool is_first = probe.name == evidence.probes.front().name;
  const auto elsewhere = [&](const FailedLoad& load) {
    const auto met = [&](const ProbeEvidence& one) { return contains(one.refused, load.path); };
    return !met(probe) && !met(evidence.probes.front()) && std::ranges::any_of(evidence.probes, met);
  };
  std::erase_if(evidence.failed_loads, elsewhere);
  if (!is_first) evidence.output = probe.output;
  evidence.probes = {probe};
  return evidence;
}

Cause cause_of(const Situation& situation) {
  // A crash, a timeout or a slowdown is the probe's own cause, whatever else is wrong with the cell.
  for (const auto rule : {rules::crash, rules::timeout, rules::slowdown}) {
    if (rules::Finding ending = rule(situation)) return *ending;
  }
  const Cause first = find_causes(situation).front();
  return first.id == CauseId::unknown ? rules::test_failed(situation).value_or(first) : first;
}

}  // namespace

void find_probe_causes(const Evidence& evidence, std::vector<ProbeResult>& probes,
                       std::vector<Cause>& causes) {
  const bool loaded =
      std::ranges::count(evidence.probes, ProbeEnding::not_reached, &ProbeEvidence::ending) == 0 &&
      evidence.probes.size() > 1;
  std::vector<Cause> more;
  for (std::size_t place = 0; place < probes.size(); ++place) {
    const ProbeEvidence& probe = evidence.probes[place];
    ProbeResult& result = probes[place];
    if (result.state != State::fail) continue;
    result.failed_tests = probe.failed_tests;
    // A failed first probe, even one that hid its error, has the cell's first cause.
    if (place == 0 && (!loaded || probe.passed)) {
      result.cause = causes.front().id;
      continue;
    }
    const Evidence alone = narrowed(evidence, probe);
    more.push_back(cause_of(Situation(alone)));
    result.cause = more.back().id;
  }
  if (!more.empty() && causes.front().id == CauseId::unknown) causes.clear();
  std::ranges::stable_partition(more, [](const Cause& cause) { return cause.id != CauseId::unknown; });
  for (Cause& cause : more) {
    if (std::ranges::count(causes, cause.id, &Cause::id) == 0) causes.push_back(std::move(cause));
  }
}

}  // namespace matrix
