#pragma once

#include <functional>
#include <optional>

#include "engine/grid.hpp"

namespace matrix {

struct Action;
using ActionId = Id<Action>;

/// The actions whose results another action needs. A field is empty if the action needs no such input.
struct ActionInputs {
  std::optional<ActionId> source;      ///< The fetch of the source that a build compiles.
  std::optional<ActionId> binary;      ///< The download or the build of the row that a probe tests.
  std::optional<ActionId> torch;       ///< The install of the torch that is built against, or probed on.
  std::vector<ActionId> dependencies;  ///< The downloads and builds of the rows that the row depends on.
};

/// Unwraps an input that an action is known to have. Throws std::logic_error if `input` is empty.
ActionId required_input(std::optional<ActionId> input);

/// One step of testing a grid of extensions (rows) on torches (columns). An action has no cache key until its
/// inputs are done: a build's key, for example, depends on the installed torch and the compiler.
struct Action {
  enum class Kind {
    /// Installs a column's torch.
    install,
    /// Downloads a published row.
    download,
    /// Fetches a row's source.
    fetch,
    /// Builds a fetched source against an installed torch.
    build,
    /// Tests a downloaded or built row on an installed torch.
    probe
  };

  Kind kind = Kind::install;
  /// The name of the column or row with its Python version, or for a probe the cell's id.
  std::string name;
  /// The row and the column that the action concerns.
  Slot slot;
  /// A probe whose slot has an obstacle has no inputs.
  ActionInputs inputs;
  /// The inputs of the cell that a probe's benchmarks are compared with, if there is one.
  ActionInputs baseline;

  /// Every action that `inputs` and `baseline` name.
  std::vector<ActionId> all_inputs() const;
};
std::string_view to_string(Action::Kind kind);

/// All the actions of a grid, each once and after its inputs, with the probes in the order of the grid's
/// slots.
using ActionGraph = Table<Action>;
ActionGraph actions_of(const Grid& grid);

/// Selects the actions whose results are wanted.
using Goal = std::function<bool(const Action&)>;
/// The actions that `is_goal` picks and all that they need, in order.
std::vector<ActionId> needed_for(const ActionGraph& graph, const Goal& is_goal);

}  // namespace matrix
