#include "engine/disk_plan.hpp"

#include <algorithm>
#include <tuple>

namespace matrix {
namespace {

/// Some columns, by their install actions.
using Installs = std::set<ActionId>;

class DiskPlanner {
 public:
  DiskPlanner(const ActionGraph& graph, const std::vector<ActionId>& actions, DiskNeeds needs,
              std::uint64_t limit)
      : graph_(graph), needs_(std::move(needs)), limit_(limit), pending_(actions.begin(), actions.end()) {}

  DiskPlan plan() {
    plan_.download = needs_.others.download;
    if (size_of(all_columns(), {}) > limit_) refuse_oversized();
    plan_.is_short = size_of(all_columns(), {}) > limit_ && !needs_.columns.empty();
    if (!plan_.is_short) {
      for (const ActionId column : all_columns()) add_to_disk(column);
      plan_.peak = size_of(all_columns(), {});
      for (const ActionId id : pending_) plan_.steps.push_back({id});
      return std::move(plan_);
    }
    for (const ActionId column : all_columns()) pending_.erase(column);
    for (add_ready_steps(); !pending_.empty(); add_ready_steps()) admit(choose_columns());
    while (!installed_.empty()) remove(installed_.front(), {});
    return std::move(plan_);
  }

 private:
  Installs all_columns() const {
    Installs all;
    for (const auto& [id, size] : needs_.columns) all.insert(id);
    return all;
  }

  std::set<DiskItemId> items_of(const Installs& columns) const {
    std::set<DiskItemId> items;
    for (const ActionId column : columns) {
      const std::set<DiskItemId>& own = needs_.columns.at(column).items;
      items.insert(own.begin(), own.end());
    }
    return items;
  }

  /// The bytes of these columns, beside what the `earlier` ones have left for good.
  std::uint64_t size_of(const Installs& columns, const Installs& earlier) const {
    std::set<DiskItemId> items = items_of(earlier);
    std::erase_if(items, [&](DiskItemId item) { return needs_.items[item].removable; });
    items.merge(items_of(columns));
    std::uint64_t bytes = needs_.others.bytes;
    for (const DiskItemId item : items) bytes += needs_.items[item].bytes;
    for (const ActionId column : columns) bytes += needs_.columns.at(column).own;
    return bytes;
  }

  /// The columns that must be installed while the action runs.
  Installs columns_of(ActionId id) const {
    Installs columns;
    for (const std::optional<ActionId>& torch : {graph_[id].inputs.torch, graph_[id].baseline.torch}) {
      if (torch && needs_.columns.contains(*torch) && !plan_.refused.contains(id)) columns.insert(*torch);
    }
    return columns;
  }

  void refuse_oversized() {
    // A column that cannot fit by itself leaves nothing that would count against the others.
    for (const bool counts_others : {false, true}) {
      for (const ActionId column : all_columns()) {
        const std::uint64_t bytes = size_of({column}, counts_others ? all_columns() : Installs());
        if (bytes <= limit_) continue;
        plan_.refused[column] = bytes;
        needs_.columns.erase(column);
      }
    }
    for (const ActionId id : pending_) {
      const Installs columns = columns_of(id);
      if (columns.size() > 1 && size_of(columns, all_columns()) > limit_)
        plan_.refused[id] = size_of(columns, all_columns());
    }
  }

  /// Whether all inputs of the action, apart from its columns, have their steps.
  bool is_ready(ActionId id) const {
    return std::ranges::none_of(graph_[id].all_inputs(),
                                [&](ActionId input) { return pending_.contains(input); });
  }

  void add_ready_steps() {
    const Installs installed(installed_.begin(), installed_.end());
    for (auto id = pending_.begin(); id != pending_.end();) {
      const bool can_run = is_ready(*id) && std::ranges::includes(installed, columns_of(*id));
      if (can_run) plan_.steps.push_back({*id});
      id = can_run ? pending_.erase(id) : std::next(id);
    }
  }

  /// The columns to install next. Those come first that will not be needed again, then those whose builds
  /// others wait for, then those of which the disk has the most.
  Installs choose_columns() const {
    std::set<Installs> choices;
    Installs builders;
    Installs needed_later;
    for (const ActionId id : pending_) {
      const Installs columns = columns_of(id);
      if (is_ready(id)) choices.insert(columns);
      if (is_ready(id) && graph_[id].kind == Action::Kind::build)
        builders.insert(columns.begin(), columns.end());
      for (const ActionId input : graph_[id].all_inputs()) {
        if (pending_.contains(input) && columns_of(input) != columns)
          needed_later.insert(columns.begin(), columns.end());
      }
    }
    const auto merit = [&](const Installs& columns) {
      const auto has_one_of = [&](const Installs& some) {
        return std::ranges::any_of(columns, [&](ActionId column) { return some.contains(column); });
      };
      std::uint64_t shared = 0;
      for (const DiskItemId item : items_of(columns))
        shared += present_.contains(item) ? needs_.items[item].bytes : 0;
      return std::tuple(!has_one_of(needed_later), has_one_of(builders), shared);
    };
    return *std::ranges::max_element(choices, {}, merit);
  }

  void add_to_disk(ActionId column) {
    for (const DiskItemId item : needs_.columns.at(column).items) {
      if (present_.insert(item).second) plan_.download += needs_.items[item].download;
    }
    seen_.insert(column);
  }

  /// The installed columns, with those of `coming`.
  Installs with_installed(Installs coming) const {
    coming.insert(installed_.begin(), installed_.end());
    return coming;
  }

  /// Removes as few columns as make room for `coming`, and installs those.
  void admit(const Installs& coming) {
    Installs awaited;
    for (const ActionId id : pending_) awaited.merge(columns_of(id));
    const auto importance = [&](ActionId column) {
      return std::pair(coming.contains(column), awaited.contains(column));
    };
    while (size_of(with_installed(coming), seen_) > limit_)
      remove(*std::ranges::min_element(installed_, {}, importance), coming);
    for (const ActionId column : coming) {
      if (std::ranges::count(installed_, column) > 0) continue;
      installed_.push_back(column);
      add_to_disk(column);
      plan_.steps.push_back({.action = column, .takes_turns = true});
    }
    plan_.peak = std::max(plan_.peak, size_of(with_installed({}), seen_));
  }

  void remove(ActionId column, const Installs& coming) {
    std::erase(installed_, column);
    const std::set<DiskItemId> needed = items_of(with_installed(coming));
    Step step{.action = column, .removes = true, .takes_turns = true};
    for (const DiskItemId item : needs_.columns.at(column).items) {
      if (needs_.items[item].removable && !needed.contains(item) && present_.erase(item) > 0)
        step.items.push_back(item);
    }
    plan_.steps.push_back(std::move(step));
  }

  const ActionGraph& graph_;
  DiskNeeds needs_;
  std::uint64_t limit_;
  DiskPlan plan_;
  std::set<ActionId> pending_;       ///< The actions that have no step yet.
  std::vector<ActionId> installed_;  ///< The columns on the disk after the last step, the oldest first.
  std::set<DiskItemId> present_;     ///< The items on the disk after the last step.
  Installs seen_;                    ///< The columns that have been installed at some time.
};

}  // namespace

DiskPlan plan_disk(const ActionGraph& graph, const std::vector<ActionId>& actions, DiskNeeds needs,
                   std::uint64_t limit) {
  return DiskPlanner(graph, actions, std::move(needs), limit).plan();
}

}  // namespace matrix
