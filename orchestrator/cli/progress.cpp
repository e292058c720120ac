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

Progress::Progress() {
  const bool draws = terminal_width(STDERR_FILENO) > 0 && lookup(own_environment(), "TERM") != "dumb";
  ticker_ = std::jthread([this, draws](const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (!wake_.wait_for(lock, stop, std::chrono::milliseconds(draws ? 100 : 1000),
                           [&] { return stop.stop_requested(); }))
      draws ? draw() : remind();
    erase();
  });
}

void Progress::remind() {
  for (auto& [task, work] : running_) {
    if (work.watch.seconds() < 60.0 * (work.reminders + 1)) continue;
    tell(fmt::format("after {} min, still {}", ++work.reminders, work.text()));
  }
  for (auto& [number, download] : downloads_) {
    if (download.watch.seconds() < download.told_at + 10 || download.text == download.told) continue;
    tell(download.told = download.text);
    download.told_at = download.watch.seconds();
  }
}

Listener Progress::listener() {
  return [this](const Event& event) {
    const std::scoped_lock lock(mutex_);
    if (event.kind == Event::Kind::download) {
      downloads_[event.task].text = event.text;
      if (event.text.empty()) downloads_.erase(event.task);
      return;
    }
    if (event.kind == Event::Kind::planned) total_ = event.task;
    if (event.kind == Event::Kind::ended) ++counts_[event.state];
    if (event.kind == Event::Kind::finished) running_.erase(event.task);
    if (event.text.empty() || event.kind == Event::Kind::ended) return;
    if (event.kind == Event::Kind::started) {
      running_[event.task] = {event.text};
    } else if (event.kind == Event::Kind::advanced) {
      running_[event.task].advance = event.text;
    } else {
      erase();
      tell(event.text);
    }
  };
}

void Progress::erase() {
  // Line by line: what is erased in one go from the top of the screen, tmux keeps in its scrollback.
  std::string codes;
  for (; drawn_ > 0; --drawn_) codes += "\r\x1b[A\x1b[K";
  std::fputs(codes.c_str(), stderr);
}

void Progress::draw() {
  std::size_t done = 0;
  std::string states;
  for (const auto& [state, count] : counts_) {
    done += count;
    states += fmt::format(", {} {}", count, to_string(state));
  }
  Strings rows{fmt::format("[{}] {}", duration_text(watch_.seconds()),
                           total_ == 0 ? "working" : fmt::format("{}/{} cells{}", done, total_, states))};
  const auto add_row = [&](const Stopwatch& watch, const std::string& text) {
    rows.push_back(fmt::format("  {:>6} {}", duration_text(watch.seconds()), text));
  };
  for (const auto& [number, download] : downloads_) add_row(download.watch, download.text);
  for (const auto& [task, work] : running_) add_row(work.watch, work.text());
  if (const std::size_t count = rows.size() - 1; count > most_running) {
    rows.resize(most_running + 1);
    rows.push_back(fmt::format("  and {} more", count - most_running));
  }
  // A line that wraps could not be erased.
  const auto width = static_cast<std::size_t>(std::max(terminal_width(STDERR_FILENO), 2));
  for (std::string& row : rows) row.resize(std::min(row.size(), width - 1));
  erase();
  tell(join(rows, "\n"));
  drawn_ = rows.size();
}

}  // namespace matrix
