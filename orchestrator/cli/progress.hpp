#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

#include "model/event.hpp"
#include "model/state.hpp"
#include "model/timing.hpp"

namespace matrix {

/// Shows a run's events on standard error, with a line for each result. On a terminal, a live display below
/// those lines shows the counts, the time, the running tasks and the downloads. Elsewhere, each running task
/// gets a line a minute, and each download one every ten seconds if it has come further.
class Progress {
 public:
  Progress();

  /// Returns the callback that receives the events. It must not outlive this object.
  Listener listener();
  /// Erases the live display and stops updating it.
  void stop() { ticker_ = {}; }

 private:
  void erase();
  void draw();
  /// Prints the lines that are due for long tasks and downloads.
  void remind();

  /// A task that is running.
  struct Work {
    std::string label;
    Stopwatch watch;
    std::string advance;  ///< The task's latest progress report.
    int reminders = 0;

    std::string text() const { return advance.empty() ? label : label + ": " + advance; }
  };

  struct Download {
    Stopwatch watch;
    std::string text;
    std::string told;  ///< The text of the last line that was printed for it.
    double told_at = 0;
  };

  const Stopwatch watch_;
  std::mutex mutex_;
  std::condition_variable_any wake_;
  std::map<std::size_t, Work> running_;
  std::map<std::size_t, Download> downloads_;
  std::map<State, std::size_t> counts_;
  std::size_t total_ = 0;
  std::size_t drawn_ = 0;  ///< How many lines of the live display are on the screen.
  std::jthread ticker_;
};

}  // namespace matrix
