#pragma once

#include <chrono>
#include <cmath>
#include <string>
#include <vector>

namespace matrix {

/// Measures the seconds since its construction, rounded to a hundredth.
class Stopwatch {
 public:
  double seconds() const {
    return std::round(std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count() *
                      100) /
           100;
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// What a benchmark measured: the best time of one call in each round, on the torch under test and on a
/// baseline torch.
struct Timing {
  double limit = 2;             ///< The ratio of times above which the benchmark counts as a slowdown.
  std::vector<double> seconds;  ///< The time in each round on the torch under test.
  std::string baseline;         ///< The name of the baseline torch's column; empty if there is no baseline.
  /// The time in each round on the baseline; empty if the benchmark does not pass there.
  std::vector<double> baseline_seconds;

  /// Each round's time divided by the baseline's, smallest first. Empty without times on the baseline.
  std::vector<double> ratios() const;
  /// Whether the benchmark is a slowdown. Noise only ever adds time, so both the median ratio and the ratio
  /// of the best times must exceed `limit`.
  bool is_slow() const;
  /// The result for people: "5.1 times the time on 1.12.0 (4.9 to 5.4 in 7 rounds; 2.1 ms against 0.41 ms)".
  std::string describe() const;
};

}  // namespace matrix
