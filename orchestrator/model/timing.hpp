#pragma once

#include <chrono>
#include <cmath>
#include <string>
#include <vector>

namespace matrix {

/// Seconds since its making, to a hundredth.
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

/// What a benchmark probe measured: the best time of one call in each round, here and on the baseline column.
struct Timing {
  double limit = 2;  ///< The ratio above which it is a slowdown.
  std::vector<double> seconds;
  std::string baseline;                  ///< The column's name; empty if the row has none.
  std::vector<double> baseline_seconds;  ///< Empty if the probe does not pass there.

  /// Each round's time over the baseline's, smallest first.
  std::vector<double> ratios() const;
  /// Noise only ever adds time, so both the median ratio and that of the best times must pass the limit.
  bool is_slow() const;
  /// "5.1 times the time on 1.12.0 (4.9 to 5.4 in 7 rounds; 2.1 ms against 0.41 ms)".
  std::string describe() const;
};

}  // namespace matrix
