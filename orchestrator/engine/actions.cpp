#include "engine/actions.hpp"

#include <array>
#include <map>
#include <optional>
#include <set>
#include <tuple>

namespace matrix {
namespace {

using Kind = Action::Kind;

struct Planner {
  const Grid& grid;
  ActionGraph graph;
  std::map<std::tuple<Kind, RowId, ColumnId>, ActionId> known;

  template <class Item>
  ActionId once(Kind kind, const Item& item, const Slot& slot, std::vector<ActionId> inputs = {}) {
    const auto [found, is_new] = known.emplace(std::tuple(kind, slot.row, slot.column), graph.next_id());
    if (is_new) graph.push_back({kind, item.name + "/" + item.python, slot, std::move(inputs)});
    return found->second;
  }

  ActionId torch(ColumnId column) { return once(Kind::install, grid.columns[column], {.column = column}); }

  ActionId binary(const Slot& slot) {
    const Row& row = grid.rows[slot.row];
    if (!row.is_built()) return once(Kind::download, row, {slot.row});
    const ColumnId builder = slot.builder.value_or(slot.column);
    return once(Kind::build, row, {slot.row, builder}, {once(Kind::fetch, row, {slot.row}), torch(builder)});
  }
};

}  // namespace

std::string_view to_string(Kind kind) {
  return std::array{"install", "download", "fetch", "build", "probe"}.at(static_cast<std::size_t>(kind));
}

ActionGraph actions_of(const Grid& grid) {
  Planner planner{grid};
  for (const Slot& slot : grid.slots) {
    Action probe{Kind::probe, grid.cell(slot).id, slot};
    for (const std::optional<Slot>& one : {std::optional(slot), grid.baseline(slot)}) {
      if (!one || one->obstacle) break;
      const ActionId torch = planner.torch(one->column);
      probe.inputs.insert(probe.inputs.end(), {planner.binary(*one), torch});
    }
    planner.graph.push_back(std::move(probe));
  }
  return std::move(planner.graph);
}

std::vector<ActionId> needed_for(const ActionGraph& graph, const Goal& is_goal) {
  std::set<ActionId> needed;
  for (ActionId id = graph.next_id(); id.place-- > 0;) {
    if (!needed.contains(id) && !is_goal(graph[id])) continue;
    needed.insert(id);
    needed.insert(graph[id].inputs.begin(), graph[id].inputs.end());
  }
  return {needed.begin(), needed.end()};
}

}  // namespace matrix
