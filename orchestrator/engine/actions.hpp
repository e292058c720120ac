#pragma once

#include <functional>
#include <optional>

#include "engine/grid.hpp"

namespace matrix {

struct Action;
using ActionId = Id<Action>;

/// The actions whose results another action takes. Those that it does not take are empty.
struct ActionInputs {
  std::optional<ActionId> source;  ///< The fetch of the source that a build compiles.
  std::optional<ActionId> binary;  ///< The download or the build of the row that a probe tests.
  std::optional<ActionId> torch;   ///< The install of the torch that is built against, or probed on.
  std::vector<ActionId> beside;    ///< The downloads and builds of the rows that the row depends on.
};

/// An input that an action is known to take. Throws std::logic_error if it is empty.
ActionId required_input(std::optional<ActionId> input);

/// One thing that a grid needs. It gets its cache key once its inputs are there: that of a build takes the
/// installed torch and its compiler.
struct Action {
  enum class Kind {
    install,   ///< A column's torch.
    download,  ///< A published row.
    fetch,     ///< A row's source.
    build,     ///< Of a fetch, against an install.
    probe      ///< Of a download or a build, on an install.
  };

  Kind kind = Kind::install;
  std::string name;       ///< The column's or the row's with its Python, or the cell's id.
  Slot slot;              ///< The row that it makes, and the column that it installs or builds against.
  ActionInputs inputs;    ///< A probe whose slot has an obstacle takes none.
  ActionInputs baseline;  ///< Those of the cell that a probe's benchmarks are compared with, if there is one.

  std::vector<ActionId> all_inputs() const;
};
std::string_view to_string(Action::Kind kind);

/// All the work of a grid, each piece once and after its inputs, with the probes in the order of the slots.
using ActionGraph = Table<Action>;
ActionGraph actions_of(const Grid& grid);

using Goal = std::function<bool(const Action&)>;
/// The actions that `is_goal` picks and all that they need, in order.
std::vector<ActionId> needed_for(const ActionGraph& graph, const Goal& is_goal);

}  // namespace matrix
