#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "model/event.hpp"
#include "model/state.hpp"
#include "text/secrets.hpp"

namespace matrix {

/// Shows a run's events on standard error: a line for each result, and on a terminal, below them, the counts,
/// the time and what is running.
class Progress {
 public:
  explicit Progress(const Secrets& secrets);

  Listener listener();
  /// A line of its own.
  void say(const std::string& text);
  /// Clears the terminal of what is running, for good. Call it before printing a result.
  void stop() { ticker_ = {}; }
  void expect_cells(std::size_t count);
  void count_cell(State state);

 private:
  using Clock = std::chrono::steady_clock;

  void erase();
  void draw();

  const Secrets& secrets_;
  const Clock::time_point started_ = Clock::now();
  std::mutex mutex_;
  std::condition_variable_any wake_;
  std::map<std::size_t, std::pair<std::string, Clock::time_point>> running_;
  std::map<State, std::size_t> counts_;
  std::size_t total_ = 0;
  std::size_t drawn_ = 0;
  std::jthread ticker_;
};

}  // namespace matrix
