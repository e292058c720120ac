#include "services/probe/speed.hpp"

#include <optional>

#include "model/timing.hpp"

namespace matrix {
namespace {

constexpr std::size_t usual_rounds = 3;
/// A probe that looks too slow is timed for this many rounds before it fails.
constexpr std::size_t confirming_rounds = 7;

}  // namespace

void compare_speed(const BenchmarkRound& own, const BenchmarkRound& baseline, const std::string& name,
                   Evidence& evidence) {
  for (ProbeEvidence& probe : evidence.probes) {
    if (!probe.passed || !probe.timing) continue;
    Timing alone = *probe.timing;
    Timing timing{.limit = alone.limit, .baseline = name};
    while (timing.seconds.size() < (timing.is_slow() ? confirming_rounds : usual_rounds)) {
      const ProbeEvidence theirs = baseline(probe.name);
      if (!theirs.passed || !theirs.timing) {
        alone.baseline = name;
        if (timing.seconds.empty()) probe.timing = alone;
        break;
      }
      const ProbeEvidence ours = own(probe.name);
      if (!ours.passed || !ours.timing) {
        probe = ours;
        break;
      }
      timing.baseline_seconds.push_back(theirs.timing->seconds.at(0));
      timing.seconds.push_back(ours.timing->seconds.at(0));
      probe.timing = timing;
      probe.passed = !timing.is_slow();
    }
    if (const std::optional<Timing>& result = probe.timing) probe.actual = result->describe();
  }
}

}  // namespace matrix
