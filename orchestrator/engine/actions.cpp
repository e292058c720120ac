#include "engine/actions.hpp"

#include <array>
#include <map>
#include <optional>
#include <set>
#include <stdexcept>
#include <tuple>

namespace matrix {
namespace {

using Kind = Action::Kind;

struct Planner {
  const Grid& grid;
  ActionGraph graph;
  std::map<std::tuple<Kind, RowId, ColumnId>, ActionId> known;
  std::map<std::pair<std::string, ColumnId>, ActionId> builds;

  template <class Item>
  ActionId once(Kind kind, const Item& item, const Slot& slot) {
    const auto [found, is_new] = known.emplace(std::tuple(kind, slot.row, slot.column), graph.next_id());
    if (is_new) graph.push_back({kind, item.name + "/" + item.python, slot});
    return found->second;
  }

  ActionId torch(ColumnId column) { return once(Kind::install, grid.columns[column], {.column = column}); }

  ActionId binary(const Slot& slot) {
    const Row& row = grid.rows[slot.row];
    if (!row.is_built()) return once(Kind::download, row, {slot.row});
    const ColumnId builder = slot.builder.value_or(slot.column);
    // Rows on several Pythons may share one build.
    if (const auto known_build = builds.find({row.name, builder}); known_build != builds.end())
      return known_build->second;
    Action build{Kind::build,
                 row.name + "/" + row.builder_python(),
                 {slot.row, builder},
                 {.source = once(Kind::fetch, row, {slot.row}),
                  .torch = torch(builder),
                  .dependencies = dependencies(slot.row, builder)}};
    builds[{row.name, builder}] = graph.next_id();
    graph.push_back(std::move(build));
    return builds[{row.name, builder}];
  }

  std::vector<ActionId> dependencies(RowId row, ColumnId column) {
    std::vector<ActionId> ids;
    if (const auto found = grid.dependencies.find({row, column}); found != grid.dependencies.end()) {
      for (const Slot& slot : found->second) ids.push_back(binary(slot));
    }
    return ids;
  }

  ActionInputs probe_inputs(const Slot& slot) {
    ActionInputs inputs{.torch = torch(slot.column), .dependencies = dependencies(slot.row, slot.column)};
    inputs.binary = binary(slot);
    return inputs;
  }
};

}  // namespace

std::string_view to_string(Kind kind) {
  return std::array{"install", "download", "fetch", "build", "probe"}.at(static_cast<std::size_t>(kind));
}

ActionId required_input(std::optional<ActionId> input) {
  if (!input) throw std::logic_error("an action was asked for an input that it does not take");
  return *input;
}

std::vector<ActionId> Action::all_inputs() const {
  std::vector<ActionId> all;
  for (const ActionInputs* group : {&inputs, &baseline}) {
    for (const std::optional<ActionId>& id : {group->source, group->binary, group->torch}) {
      if (id) all.push_back(*id);
    }
    all.insert(all.end(), group->dependencies.begin(), group->dependencies.end());
  }
  return all;
}

ActionGraph actions_of(const Grid& grid) {
  Planner planner{grid};
  for (const Slot& slot : grid.slots) {
    Action probe{Kind::probe, grid.cell(slot).id, slot};
    if (!slot.obstacle) {
      probe.inputs = planner.probe_inputs(slot);
      if (const auto baseline = grid.baseline(slot); baseline && !baseline->obstacle)
        probe.baseline = planner.probe_inputs(*baseline);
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
    for (const ActionId input : graph[id].all_inputs()) needed.insert(input);
  }
  return {needed.begin(), needed.end()};
}

}  // namespace matrix
