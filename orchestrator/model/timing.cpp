#include "model/timing.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace matrix {
namespace {

std::string best_time(const std::vector<double>& times) {
  const double best = std::ranges::min(times);
  if (best < 1e-3) return fmt::format("{:.3g} us", best * 1e6);
  return best < 1 ? fmt::format("{:.3g} ms", best * 1e3) : fmt::format("{:.3g} s", best);
}

}  // namespace

std::vector<double> Timing::ratios() const {
  std::vector<double> result(std::min(seconds.size(), baseline_seconds.size()));
  for (std::size_t round = 0; round < result.size(); ++round)
    result[round] = seconds[round] / baseline_seconds[round];
  std::ranges::sort(result);
  return result;
}

bool Timing::is_slow() const {
  const std::vector<double> all = ratios();
  return !all.empty() && all[all.size() / 2] > limit &&
         std::ranges::min(seconds) > limit * std::ranges::min(baseline_seconds);
}

std::string Timing::describe() const {
  if (seconds.empty()) return "not timed";
  const std::vector<double> all = ratios();
  if (all.empty()) {
    return fmt::format(
        "{} a call; {}", best_time(seconds),
        baseline.empty() ? "the row has no baseline" : "not compared, since it fails on " + baseline);
  }
  return fmt::format("{:.2f} times the time on {} ({:.2f} to {:.2f} in {} rounds; {} against {})",
                     all[all.size() / 2], baseline, all.front(), all.back(), all.size(), best_time(seconds),
                     best_time(baseline_seconds));
}

}  // namespace matrix
