#include "cli/progress.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "cli/output.hpp"
#include "system/process/runner.hpp"

namespace matrix {
namespace {

constexpr std::size_t most_running = 6;

}  // namespace

Progress::Progress(const Secrets& secrets) : secrets_(secrets) {
  if (terminal_width(STDERR_FILENO) == 0 || lookup(own_environment(), "TERM") == "dumb") return;
  ticker_ = std::jthread([this](const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (!wake_.wait_for(lock, stop, std::chrono::milliseconds(100), [&] { return stop.stop_requested(); }))
      draw();
    erase();
  });
}

void Progress::say(const std::string& text) {
  const std::scoped_lock lock(mutex_);
  erase();
  tell(secrets_.mask(text));
}

Listener Progress::listener() {
  return [this](const Event& event) {
    const bool started = event.kind == Event::Kind::started;
    if (!started && !event.text.empty()) say(event.text);
    const std::scoped_lock lock(mutex_);
    running_.erase(event.task);
    if (started && !event.text.empty()) running_[event.task] = {event.text, Clock::now()};
  };
}

void Progress::expect_cells(std::size_t count) {
  const std::scoped_lock lock(mutex_);
  total_ = count;
}

void Progress::count_cell(State state) {
  const std::scoped_lock lock(mutex_);
  ++counts_[state];
}

void Progress::erase() {
  // Line by line: what is erased in one go from the top of the screen, tmux keeps in its scrollback.
  std::string codes;
  for (; drawn_ > 0; --drawn_) codes += "\r\x1b[A\x1b[K";
  std::fputs(codes.c_str(), stderr);
}

void Progress::draw() {
  const auto since = [](Clock::time_point start) {
    return duration_text(std::chrono::duration<double>(Clock::now() - start).count());
  };
  std::size_t done = 0;
  std::string states;
  for (const auto& [state, count] : counts_) {
    done += count;
    states += fmt::format(", {} {}", count, to_string(state));
  }
  Strings rows{fmt::format("[{}] {}", since(started_),
                           total_ == 0 ? "resolving" : fmt::format("{}/{} cells{}", done, total_, states))};
  for (const auto& [task, work] : running_) {
    if (rows.size() > most_running) {
      rows.push_back(fmt::format("  and {} more", running_.size() - most_running));
      break;
    }
    rows.push_back(fmt::format("  {:>6} {}", since(work.second), secrets_.mask(work.first)));
  }
  // A line that wraps could not be erased.
  const auto width = static_cast<std::size_t>(std::max(terminal_width(STDERR_FILENO), 2));
  for (std::string& row : rows) row.resize(std::min(row.size(), width - 1));
  erase();
  tell(join(rows, "\n"));
  drawn_ = rows.size();
}

}  // namespace matrix
