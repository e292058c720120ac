#include "diagnose/rules/rules.hpp"

namespace matrix::rules {

Finding slowdown(const Situation& situation) {
  for (const ProbeEvidence* probe : situation.failed_probes) {
    if (!probe->timing || !probe->timing->is_slow()) continue;
    const Timing& timing = *probe->timing;
    Cause cause{
        .id = CauseId::slowdown,
        .summary = fmt::format("The probe {} takes more than {:g} times as long as on {}.", probe->name,
                               timing.limit, timing.baseline),
        .evidence = {timing.describe()},
        .fix = fmt::format("Stay on {}, or find where it began with `matrix bisect`. Warnings in the log "
                           "often name the slow path.",
                           timing.baseline)};
    return cause;
  }
  return {};
}

Finding warn_of_no_comparison(const Situation& situation) {
  for (const ProbeEvidence& probe : situation.evidence.probes) {
    if (!probe.timing || probe.timing->baseline.empty() || !probe.timing->baseline_seconds.empty()) continue;
    return Cause{
        .id = CauseId::slowdown,
        .summary = fmt::format("The probe {} fails on the baseline {}, so a slowdown would not show.",
                               probe.name, probe.timing->baseline),
        .evidence = {probe.timing->describe()},
        .fix = "Choose a `baseline` on which the row passes."};
  }
  return {};
}

}  // namespace matrix::rules
