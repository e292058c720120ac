#include "services/execute/executor.hpp"

#include <fmt/format.h>

#include <chrono>
#include <cmath>
#include <mutex>
#include <set>

#include "diagnose/diagnose.hpp"
#include "diagnose/verdict.hpp"
#include "engine/workers.hpp"
#include "services/execute/cell_job.hpp"

namespace matrix {
namespace {

using Clock = std::chrono::steady_clock;

// Guesses that only order and pace the work.
constexpr double install_seconds = 20;
constexpr double build_seconds = 120;
constexpr double probe_seconds = 3;
constexpr std::uint64_t build_memory = 1'600'000'000;
constexpr std::uint64_t probe_memory = 500'000'000;

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

/// Does a step for a row or a column, and tells of its trouble. The cells that need it will meet that again.
std::string attempt(const std::string& name, const std::function<std::string()>& step) {
  const auto start = Clock::now();
  try {
    const std::string done = step();
    return done.empty() ? done : fmt::format("{} ({})", done, duration_text(seconds_since(start)));
  } catch (...) {
    const NoVerdict obstacle = current_obstacle();
    return name.empty() ? "" : fmt::format("{} {}: {}", to_string(obstacle.state), name, obstacle.reason);
  }
}

class GridRun {
 public:
  GridRun(Supplies& supplies, const RunOptions& options, const CellSink& sink)
      : supplies_(supplies),
        grid_(supplies.grid()),
        options_(options),
        sink_(sink),
        open_(grid_.slots.size()) {}

  void run(const Listener& listener) {
    for (std::size_t index = 0; index < grid_.slots.size(); ++index) add_cell(index);
    run_tasks(tasks_, options_.capacity, listener);
  }

 private:
  TaskId add(Task task) {
    tasks_.push_back(std::move(task));
    return tasks_.size() - 1;
  }

  TaskId column_task(std::size_t index) {
    if (const auto known = column_tasks_.find(index); known != column_tasks_.end()) return known->second;
    const std::string name = fmt::format("{}/{}", grid_.columns[index].name, grid_.columns[index].python);
    const auto install = [this, index, name] {
      return supplies_.column(index).made_now ? "installed " + name : "";
    };
    return column_tasks_[index] =
               add({.label = "installing " + name,
                    .cost = install_seconds,
                    .work = [name, install](int /*cores*/) { return attempt(name, install); }});
  }

  TaskId row_task(const Slot& slot) {
    if (const auto known = row_tasks_.find(slot.binary()); known != row_tasks_.end()) return known->second;
    const Row& row = grid_.rows[slot.row];
    const std::string name = fmt::format("{}/{}", row.name, row.python);
    if (row.is_built()) return row_tasks_[slot.binary()] = build_task(slot, name);
    const auto download = [this, slot, name] {
      return supplies_.artifact(slot).made_now ? "downloaded " + name : "";
    };
    return row_tasks_[slot.binary()] =
               add({.label = "downloading " + name,
                    .work = [name, download](int /*cores*/) { return attempt(name, download); }});
  }

  TaskId build_task(const Slot& slot, const std::string& name) {
    const auto unbuilt = std::make_shared<bool>(false);
    const auto fetch = [this, slot] {
      supplies_.workshop().sources.pin(grid_.rows[slot.row]);
      return std::string();
    };
    const auto look_up = [this, slot, unbuilt] {
      *unbuilt = !supplies_.has_artifact(slot);
      return std::string();
    };
    const auto build = [this, slot, name](int cores) {
      return attempt(name, [&] {
        const Artifact& artifact = supplies_.artifact(slot, cores);
        if (!artifact.build || !artifact.build->failed) return artifact.made_now ? "built " + name : "";
        return fmt::format("build-failed {}\n  {}\n  log: {}", name,
                           replace_all(artifact.build->first_error, "\n", "\n  "),
                           supplies_.row_log(slot.row).string());
      });
    };
    const TaskId source =
        add({.label = "fetching " + name, .work = [fetch](int /*cores*/) { return attempt("", fetch); }});
    const TaskId column = column_task(slot.builder.value_or(slot.column));
    const TaskId prepared = add({.after = {source, column},
                                 .work = [name, look_up](int /*cores*/) { return attempt(name, look_up); }});
    return add({.label = "building " + name,
                .lane = Lane::core,
                .after = {prepared},
                .cost = build_seconds,
                .memory = build_memory,
                .wide = true,
                .needed = [unbuilt] { return *unbuilt; },
                .work = build});
  }

  void add_cell(std::size_t index) {
    const Slot& slot = grid_.slots[index];
    Task look_up{.cost = 0.1, .work = [this, index](int /*cores*/) { return step(index, false); }};
    if (!slot.obstacle) look_up.after = {column_task(slot.column), row_task(slot)};
    if (const auto baseline = grid_.baseline(slot); baseline && !baseline->obstacle && !slot.obstacle) {
      look_up.after.push_back(column_task(baseline->column));
      look_up.after.push_back(row_task(*baseline));
    }
    add({.label = "probing " + grid_.cell(slot).id,
         .lane = slot.baseline ? Lane::alone : Lane::core,
         .after = {add(std::move(look_up))},
         .cost = probe_seconds,
         .memory = probe_memory,
         .needed = [this, index] { return open_[index] != 0; },
         .work = [this, index](int /*cores*/) { return step(index, true); }});
  }

  void keep(const CellJob& job, const Evidence& evidence) {
    {
      const std::scoped_lock lock(mutex_);
      probed_.insert(job.inputs());
    }
    job.keep(evidence);
  }

  /// Only earlier runs count: of two cells with the same inputs, the later is not cached by a matter of
  /// timing.
  std::optional<Evidence> recall(const CellJob& job) {
    auto known = job.recall();
    const std::scoped_lock lock(mutex_);
    if (probed_.contains(job.inputs())) known.reset();
    return known;
  }

  /// Settles the cell from what is known, or by probing. False if it takes probing and may not.
  bool settle(const Slot& slot, bool may_probe, Cell& cell, Evidence& evidence) {
    evidence.obstacle = slot.obstacle;
    if (slot.obstacle) return true;
    cell.log = supplies_.row_log(slot.row);
    const Artifact& artifact = supplies_.artifact(slot);
    cell.binary = artifact.sha256;
    evidence.build = artifact.build;
    evidence.package = artifact.package;
    if (artifact.build && artifact.build->failed) {
      evidence.output = artifact.build->first_error;
      return true;
    }
    cell.log = supplies_.column_log(slot.column);
    const ReadyColumn& column = supplies_.column(slot.column);
    if (!column.torch.failure.empty()) {
      evidence.python = column.python;
      evidence.torch = column.torch;
      evidence.output = column.torch.failure;
      evidence.linkage = supplies_.workshop().inspector.inspect(evidence, {});
      return true;
    }
    cell.log = supplies_.cell_log(cell.id);
    const CellJob job(supplies_, slot);
    if (may_probe) {
      for (int tries = 1; tries == 1 || (cell.state == State::fail && tries <= 1 + options_.retries);
           ++tries) {
        evidence = job.probe();
        evidence.tries = tries;
        judge(evidence, false, cell);
      }
      if (is_repeatable(evidence, cell)) keep(job, evidence);
      return true;
    }
    auto known = options_.fresh ? std::nullopt : recall(job);
    if (!known) return false;
    // A failure that was tried less often than is asked now may yet be flaky.
    judge(*known, false, cell);
    if (cell.state == State::fail && known->tries <= options_.retries) return false;
    evidence = std::move(*known);
    cell.cached = true;
    write_file(cell.log, evidence.output);
    return true;
  }

  std::string step(std::size_t index, bool may_probe) {
    const auto start = Clock::now();
    Cell cell = grid_.cell(grid_.slots[index]);
    Evidence evidence;
    try {
      if (!settle(grid_.slots[index], may_probe, cell, evidence)) {
        open_[index] = 1;
        return {};
      }
    } catch (...) {
      evidence = {.obstacle = current_obstacle()};
    }
    if (!cell.log.empty() && !fs::exists(cell.log)) cell.log.clear();
    judge(evidence, options_.require_gpu, cell);
    if (is_verdict(cell.state)) diagnose(evidence, cell);
    cell.seconds = std::round(seconds_since(start) * 100) / 100;
    sink_(cell, evidence);
    if (cell.state == State::excluded) return {};
    return fmt::format("{} {} ({}{}{})", to_string(cell.state), cell.id,
                       cell.cause ? cell.cause->id + ", " : "",
                       cell.flaky ? "flaky, " : (cell.expected ? "expected, " : ""),
                       cell.cached ? "cached" : duration_text(cell.seconds));
  }

  Supplies& supplies_;
  const Grid& grid_;
  const RunOptions& options_;
  const CellSink& sink_;
  std::vector<Task> tasks_;
  std::map<std::size_t, TaskId> column_tasks_;
  std::map<Slot::Binary, TaskId> row_tasks_;
  // Not vector<bool>: different threads write neighbouring items.
  std::vector<char> open_;
  std::mutex mutex_;
  std::set<std::string> probed_;
};

}  // namespace

void run_grid(Supplies& supplies, const RunOptions& options, const Listener& listener, const CellSink& sink) {
  GridRun(supplies, options, sink).run(listener);
}

}  // namespace matrix
