#include "services/execute/forecast.hpp"

#include <fmt/format.h>

#include "engine/workers.hpp"
#include "services/execute/cell_job.hpp"

namespace matrix {
namespace {

class Forecaster {
 public:
  Forecaster(Supplies& supplies, bool fresh) : supplies_(supplies), grid_(supplies.grid()), fresh_(fresh) {}

  Cell cell(const Slot& slot) {
    Cell cell = grid_.cell(slot);
    std::optional<NoVerdict> obstacle = slot.obstacle;
    try {
      if (!obstacle) cell.detail = reason_to_probe(slot);
      cell.cached = !obstacle && cell.detail.empty();
    } catch (...) {
      obstacle = current_obstacle();
    }
    if (obstacle) {
      cell.state = obstacle->state;
      cell.detail = obstacle->reason;
    }
    return cell;
  }

  std::vector<Chore> chores() {
    std::vector<Chore> all;
    for (const auto& [memo, count] :
         {std::pair(&columns_, grid_.columns.size()), std::pair(&rows_, grid_.rows.size())}) {
      for (std::size_t index = 0; index < count; ++index) {
        const std::optional<Chore>* chore = memo->peek(index);
        if (chore != nullptr && chore->has_value()) all.push_back(**chore);
      }
    }
    return all;
  }

 private:
  bool lacks_column(std::size_t index) {
    const auto look = [&]() -> std::optional<Chore> {
      const PinnedColumn& pinned = supplies_.pinned_column(index);
      Chore chore{"install", pinned.column.name + "/" + pinned.column.python,
                  supplies_.workshop().columns.why_missing(pinned)};
      for (const Package& package : pinned.packages) chore.bytes += package.size;
      return chore.reason.empty() ? std::nullopt : std::optional(chore);
    };
    return columns_.get(index, look).has_value();
  }

  bool lacks_row(const Slot& slot) {
    const auto look = [&]() -> std::optional<Chore> {
      const Row& row = grid_.rows[slot.row];
      const std::string name = row.name + "/" + row.python;
      if (!row.is_built()) {
        if (supplies_.has_artifact(slot)) return std::nullopt;
        return Chore{"download", name, "not in the cache", supplies_.pinned_row(slot.row).package.size};
      }
      supplies_.workshop().sources.pin(row);
      if (lacks_column(slot.builder.value_or(slot.column))) return Chore{"build", name, "its torch is new"};
      if (!supplies_.missing_toolchain(slot).empty()) return Chore{"build", name, "its toolchain is new"};
      if (supplies_.has_artifact(slot)) return std::nullopt;
      return Chore{"build", name,
                   supplies_.workshop().tools.cache.why_missing(name, supplies_.pinned_build(slot).key)};
    };
    return rows_.get(slot.row, look).has_value();
  }

  /// Empty if the verdict is cached.
  std::string reason_to_probe(const Slot& slot) {
    const bool new_column = lacks_column(slot.column);
    const bool new_row = lacks_row(slot);
    if (new_column || new_row) return new_column ? "its torch is new" : "its extension is new";
    if (fresh_) return "--fresh";
    const CellJob job(supplies_, slot);
    return job.recall() ? "" : job.why_new();
  }

  Supplies& supplies_;
  const Grid& grid_;
  bool fresh_;
  Memo<std::size_t, std::optional<Chore>> columns_;
  Memo<std::size_t, std::optional<Chore>> rows_;
};

}  // namespace

Forecast forecast(Supplies& supplies, bool fresh, const Listener& listener) {
  const Grid& grid = supplies.grid();
  Forecaster forecaster(supplies, fresh);
  Forecast result{.cells = std::vector<Cell>(grid.slots.size())};
  std::vector<Task> tasks;
  tasks.reserve(grid.slots.size());
  for (std::size_t index = 0; index < grid.slots.size(); ++index) {
    tasks.push_back(
        {.label = "resolving " + grid.cell(grid.slots[index]).id, .work = [&, index](int /*cores*/) {
           result.cells[index] = forecaster.cell(grid.slots[index]);
           return std::string();
         }});
  }
  run_tasks(tasks, {}, listener);
  result.chores = forecaster.chores();
  return result;
}

}  // namespace matrix
