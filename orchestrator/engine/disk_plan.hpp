#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <vector>

#include "engine/actions.hpp"

namespace matrix {

/// Something that an install puts on the disk once, however many columns use it, such as an unpacked wheel.
struct DiskItem {
  std::uint64_t download = 0;  ///< The bytes that are downloaded for it.
  std::uint64_t bytes = 0;     ///< The bytes that it takes on the disk.
  bool removable = false;      ///< Whether a run that is short of disk removes it with its last column.
};
using DiskItemId = Id<DiskItem>;

/// What installing one column adds to the disk.
struct ColumnSize {
  std::set<DiskItemId> items;
  std::uint64_t own = 0;  ///< The bytes that it shares with no other column: folders, bytecode and its cells.
};

/// What a run's actions add to the disk.
struct DiskNeeds {
  Table<DiskItem> items;
  /// The install actions that have to run. Any other column is there already, and stays.
  std::map<ActionId, ColumnSize> columns;
  DiskItem others;  ///< All that the run downloads and keeps besides, such as published rows.
};

/// One step of a run.
struct Step {
  ActionId action;
  /// Whether the step removes the column that `action` has installed, once the steps that use it have ended.
  bool removes = false;
  std::vector<DiskItemId> items;  ///< The items that are removed with the column.
  /// Whether the step waits for the last earlier step that takes turns. Those steps change what the disk
  /// holds.
  bool takes_turns = false;
};

/// An order of a run's actions in which they fit the disk.
struct DiskPlan {
  /// Each action after its inputs. A column that is needed again after its removal is installed again.
  std::vector<Step> steps;
  bool is_short = false;       ///< Whether columns are removed, since not all fit at once.
  std::uint64_t download = 0;  ///< The bytes that are downloaded in all.
  std::uint64_t peak = 0;      ///< The most bytes that the run has added to the disk at any time.
  /// The actions that do not fit even alone, with the bytes that each needs. They have steps, but no room.
  std::map<ActionId, std::uint64_t> refused;
};

/// Orders `actions`, which rise, so that they add at most `limit` bytes. If all fit at once, the order stays
/// and nothing is removed. Otherwise columns that share the most follow one another, and each is installed as
/// early as there is room for it.
DiskPlan plan_disk(const ActionGraph& graph, const std::vector<ActionId>& actions, DiskNeeds needs,
                   std::uint64_t limit);

}  // namespace matrix
